#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/scenario/deployable.hpp"
#include "support/files.hpp"
#include "support/yaml.hpp"

namespace peakproof {

/// Tells which line a value comes from, whatever templates, overlays and patches lie between. In a temporary copy of
/// the user's files, each place that has one of the values gets a number of its own, its mark. The mark that a setting
/// has once the copy is read shows the line whose edit would change it.
class MarkedCopy {
public:
    /// Numbers and quantities, such as "5" and "200m".
    explicit MarkedCopy(std::set<std::string, std::less<>> values) : values_(std::move(values)) {}

    /// `start` is where the text begins.
    std::string marked(std::string_view text, yaml::Location start);
    /// The same source among the copies, by absolute paths. Throws if a file cannot be copied.
    Deployable marked(Deployable source, const fs::path& folder);

    /// The place of a setting that has `value` in the user's files and `in_copy` in these.
    std::optional<yaml::Location> origin(const std::string& value, const std::string& in_copy) const;

private:
    struct Mark {
        std::string value;
        yaml::Location where;
    };

    std::string marked_line(std::string_view line, const yaml::Location& where);
    fs::path copy_apart(const fs::path& path);
    fs::path copy_of(const fs::path& path) const;
    std::optional<fs::path> claim(const fs::path& path) const;
    void copy_file(const fs::path& file);
    void link_to(const fs::path& path) const;

    std::set<std::string, std::less<>> values_;
    std::map<std::string, Mark> marks_;
    TemporaryDirectory temporary_;
    int trees_ = 0;  ///< Each source has a tree of its own.
};

}  // namespace peakproof
