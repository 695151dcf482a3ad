#pragma once

#include <set>

#include "support/files.hpp"

namespace peakproof::patch {

/// A temporary view of the user's files in which some differ. Each folder on the way to one of those is real, and all
/// else in it is a link, so that any relative path still leads where it did. Nothing is written through a link.
class Mirror {
public:
    /// Paths are absolute and normal.
    fs::path of(const fs::path& path) const;
    /// A path from elsewhere stays as it is.
    fs::path original(const fs::path& in_mirror) const;

    void put(const fs::path& file, std::string_view text);
    void remove(const fs::path& file);
    /// Makes a folder real, so that `of` leads to all that is in it.
    void enter(const fs::path& folder);

private:
    TemporaryDirectory temporary_;
    std::set<fs::path> entered_;
};

/// Absolute and normal, with no slash at its end.
fs::path whole_path(const fs::path& path);
bool is_inside(const fs::path& path, const fs::path& folder);
/// From the current folder, if it is inside that.
std::string shown_path(const fs::path& path);

}  // namespace peakproof::patch
