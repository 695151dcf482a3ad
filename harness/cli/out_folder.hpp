#pragma once

// Nothing that peakproof writes replaces a file of the user's, or the result of another command.

#include <string>
#include <vector>

#include "model/history/header.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace peakproof::cli {

/// A link to nothing is the user's too.
bool is_taken(const fs::path& file);

/// Throws BadInput if the folder has a file by the name of a history, a report or a headroom search's results.
void require_no_results(const fs::path& folder);

/// A folder for results, which no other run can have while this lives. One that it made goes again if left empty.
class OutFolder {
public:
    /// Throws BadInput if it is in use or holds results.
    explicit OutFolder(fs::path path);
    OutFolder(const OutFolder&) = delete;
    OutFolder& operator=(const OutFolder&) = delete;
    ~OutFolder();

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
    bool made_ = false;
    Descriptor lock_;
};

/// The names under which one set of reports goes into a run's folder.
class ReportFiles {
public:
    /// With `beside`, it claims the first unused suffix. Without, it throws BadInput unless each file that would be
    /// replaced is a report of peakproof's.
    ReportFiles(const fs::path& folder, const Header& header, bool beside);
    ReportFiles(const ReportFiles&) = delete;
    ReportFiles& operator=(const ReportFiles&) = delete;
    ~ReportFiles();

    const std::string& suffix() const { return suffix_; }

private:
    std::string suffix_;
    fs::path claim_;  ///< An empty file, until the verdict takes its place.
};

}  // namespace peakproof::cli
