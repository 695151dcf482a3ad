#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/patch/change.hpp"
#include "harness/patch/mirror.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "support/files.hpp"

namespace peakproof::patch {

struct FileEdit {
    fs::path path;                       ///< Absolute.
    std::optional<std::string> before;   ///< Unset for a new file.
    std::string after;                   ///< Empty for a file that goes.
    std::set<std::string> secret_lines;  ///< Trimmed. A diff does not show them as context.
};

/// What became of one change.
struct Placement {
    std::optional<StatedAt> at;   ///< Unset if it is not in the patch.
    std::string why_not;          ///< A whole sentence, such as that the chart has no value for it.
    std::string snippet;          ///< What to write by hand in that case.
    bool is_in_scenario = false;  ///< Production does not read that file.
};

struct Patch {
    std::vector<FileEdit> files;
    std::vector<Placement> placements;  ///< One for each change, in their order.
};

/// Edits each value where it comes from. Each edit is read again, and kept only if exactly its setting changed.
/// The user's files are not touched.
Patch make_patch(const ScenarioRequest& request, const Catalogue& catalogue, std::span<const Change> changes);

struct Sources;
Patch make_patch(const Sources& sources, std::span<const Change> changes);

/// For `patch -p1` or `git apply` in `folder`. Throws BadInput if a file is outside it.
std::string unified_diff(std::span<const FileEdit> files, const fs::path& folder);

/// Throws BadInput, and writes nothing, if a file no longer holds its `before`.
void write_in_place(std::span<const FileEdit> files);

/// A temporary copy of a scenario and of all that it reads, with the edits made.
class PatchedCopy {
public:
    PatchedCopy(const ScenarioRequest& request, const Catalogue& catalogue, std::span<const FileEdit> files);

    const fs::path& scenario() const { return scenario_; }

private:
    Mirror mirror_;
    fs::path scenario_;
};

}  // namespace peakproof::patch
