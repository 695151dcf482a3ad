#pragma once

#include <map>
#include <optional>

#include "harness/patch/declined.hpp"
#include "harness/patch/patch.hpp"
#include "harness/patch/sources.hpp"

namespace peakproof::patch {

/// New texts by file. The edit's place is in the first.
using Texts = std::vector<std::pair<fs::path, std::string>>;

/// The user's files with the edits so far. It keeps an edit only if the objects then read as they should.
class Workbench {
public:
    struct State {
        std::map<fs::path, FileEdit> files;
        yaml::Node objects;
        std::map<Path, StatedAt> placed;  ///< The edit that made each difference.
    };

    explicit Workbench(const Sources& sources);

    const Sources& sources() const { return sources_; }
    const State& state() const { return state_; }
    /// A key of the scenario, as the edits so far leave it.
    template <class T>
    T scenario_part(std::string_view key) const {
        T part;
        Findings none;
        if (const auto& node = state_.objects[scenario_key][key]) Fields::read_value(node, none, part);
        return part;
    }
    void go_back_to(State earlier);
    /// Empty for a file that is not there.
    std::string text_of(const fs::path& file) const;
    bool has(const fs::path& file) const { return state_.files.contains(file) || fs::exists(file); }

    /// From now on an edit must make `wanted`, and may make any of `allowed`.
    void aim_at(Difference wanted, std::vector<Difference> allowed);
    const Difference& wanted() const { return wanted_; }
    /// The object that it is in, or that it adds.
    const yaml::Node& object() const;
    /// Within that object.
    Steps path() const { return Steps(wanted_.path).subspan(1); }

    /// `key` is what the user would call the setting.
    bool try_edit(const std::string& key, const Texts& texts);
    /// Throws Declined if another value for this --set would make the difference.
    void rule_out_flag(const std::string& key, const std::string& value);
    /// Why an edit that did make the difference was not kept.
    const std::optional<Declined>& objection() const { return objection_; }

private:
    void show(const fs::path& file);
    std::optional<yaml::Node> read(const Overrides& overrides) const;
    bool makes(const Difference& difference, const yaml::Node& objects) const;
    std::vector<Difference> side_effects(const yaml::Node& objects) const;
    std::optional<Declined> objection_to(const std::string& key, const Texts& texts, const yaml::Node& objects) const;
    StatedAt place_of(const std::string& key, const fs::path& file, const std::string& text) const;

    const Sources& sources_;
    Mirror mirror_;
    State state_;
    std::vector<Path> unsteady_;  ///< What differs from one reading to the next, as a chart's random password does.
    std::set<fs::path> randomly_named_;  ///< The templates of objects whose names do so.
    Difference wanted_;
    std::vector<Difference> allowed_;
    std::set<Texts> tried_;
    std::optional<Declined> objection_;
};

}  // namespace peakproof::patch
