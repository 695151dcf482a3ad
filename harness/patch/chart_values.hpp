#pragma once

#include "harness/patch/workbench.hpp"

namespace peakproof::patch {

/// A `.Values.a.b` in a template.
struct Mention {
    Path key;
    std::string lines;  ///< Its own line, and those next to it.
};

/// The values of one chart of `deploy`, and the files that they come from.
class ChartValues {
public:
    /// `origin` is the template in question, which may be a subchart's.
    ChartValues(const Workbench& bench, std::size_t source, fs::path origin);

    /// The defaults, then the values files, then `set`.
    const yaml::Node& values() const { return values_; }
    std::vector<Mention> mentions() const;
    /// Of the templates beside it that make this kind of object.
    std::vector<Mention> mentions_by_kind(const std::string& kind) const;

    /// Ways to write these values, in the user's own file where there is one. None if there is nowhere to write them.
    std::vector<Texts> texts_with(const std::vector<Difference>& changes) const;

private:
    void add_defaults(const fs::path& chart, const Path& under);
    std::vector<Mention> mentions_in(const fs::path& file) const;
    std::optional<fs::path> file_for(const Path& key) const;
    std::vector<Texts> set_in_scenario(const std::vector<Difference>& changes) const;
    std::vector<std::string> file_with(const std::string& text, const Difference& change, bool is_defaults) const;

    const Workbench& bench_;
    std::size_t source_;
    fs::path origin_;
    fs::path chart_;
    Path subchart_;  ///< The key of its values.
    std::vector<fs::path> files_;
    std::map<std::string, std::string> set_;
    yaml::Node values_;
};

}  // namespace peakproof::patch
