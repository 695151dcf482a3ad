#include "harness/cli/out_folder.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "model/history/history_file.hpp"
#include "support/error.hpp"

namespace peakproof::cli {
namespace {

std::array<std::string, 4> report_names(const std::string& suffix) {
    return {"verdict" + suffix + ".json", "junit" + suffix + ".xml", "report" + suffix + ".md",
            "report" + suffix + ".html"};
}

// By what every release has written, as a run's folder may come from an older one.
bool is_own_report(const fs::path& file, const Header& header) {
    if (!fs::is_regular_file(fs::symlink_status(file))) return false;
    const auto text = read_file(file, std::numeric_limits<std::size_t>::max());
    const auto kind = file.extension();
    if (kind == ".xml") return text.contains(fmt::format(R"(timestamp="{}">)", header.started.substr(0, 19)));
    if (kind == ".json") {
        std::error_code not_json;
        const auto verdict = json::parse(text, not_json);
        return integer_at(verdict, "/format") && value_at(verdict, "/verdict").is_string() &&
               value_at(verdict, "/checks").is_array();
    }
    return text.contains(kind == ".md" ? "<summary>How far this run can be trusted</summary>"
                                       : "<h2>How far this run can be trusted</h2>");
}

}  // namespace

bool is_taken(const fs::path& file) {
    return fs::exists(fs::symlink_status(file));
}

void require_no_results(const fs::path& folder) {
    if (is_taken(folder) && !fs::is_directory(folder))
        throw BadInput(fmt::format("{} is not a folder; give another --out", folder.string()));
    if (is_taken(folder / history_file_name) || is_taken(folder / "headroom.json"))
        throw BadInput(fmt::format("{} holds a run already; give another --out", folder.string()));
    std::vector<std::string> names{"headroom.html"};
    names.append_range(report_names(""));
    for (const auto& name : names) {
        if (is_taken(folder / name))
            throw BadInput(
                fmt::format("{} would be overwritten; move it, or give another --out", (folder / name).string()));
    }
}

OutFolder::OutFolder(fs::path path) : path_(std::move(path)) {
    require_no_results(path_);
    made_ = fs::create_directories(path_);
    lock_ = Descriptor(checked(::open(path_.c_str(), O_RDONLY | O_CLOEXEC), "cannot open " + path_.string()));
    const auto locked = ::flock(lock_.get(), LOCK_EX | LOCK_NB);
    if (locked < 0 && errno == EWOULDBLOCK)
        throw BadInput(fmt::format("another run is writing to {}; give another --out", path_.string()));
    checked(locked, "cannot lock " + path_.string());
    // Another run may have come and gone since the first look.
    require_no_results(path_);
}

OutFolder::~OutFolder() {
    if (made_) ::rmdir(path_.c_str());
}

ReportFiles::ReportFiles(const fs::path& folder, const Header& header, bool beside) {
    const auto exists = [&](const std::string& name) { return is_taken(folder / name); };
    for (int number = 1; beside; ++number) {
        suffix_ = fmt::format("-set-{}", number);
        const auto names = report_names(suffix_);
        if (std::ranges::any_of(names, exists)) continue;
        claim_ = folder / names.front();
        const auto created = ::open(claim_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        if (created < 0 && errno == EEXIST) continue;
        ::close(checked(created, "cannot write " + claim_.string()));
        return;
    }
    for (const auto& name : report_names("")) {
        if (exists(name) && !is_own_report(folder / name, header)) {
            throw BadInput(
                fmt::format("{} is not a report of this run; move it, and `peakproof judge {}` writes the reports",
                            (folder / name).string(), folder.string()));
        }
    }
}

ReportFiles::~ReportFiles() {
    std::error_code ignored;
    if (!claim_.empty() && fs::is_empty(claim_, ignored)) fs::remove(claim_, ignored);
}

}  // namespace peakproof::cli
