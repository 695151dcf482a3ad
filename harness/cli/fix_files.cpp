#include "harness/cli/fix_files.hpp"

#include <fmt/format.h>

#include "harness/cli/out_folder.hpp"
#include "harness/cli/scenario_options.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

constexpr const char* patch_name = "fix.patch";
constexpr const char* body_name = "fix.md";
constexpr const char* json_name = "fix.json";

}  // namespace

std::string rerun_name(std::size_t number) {
    return fmt::format("rerun-{}", number);
}

void require_no_fix(const fs::path& folder, std::size_t reruns) {
    for (const char* name : {patch_name, body_name, json_name}) {
        if (is_taken(folder / name))
            throw BadInput(fmt::format("{} is there already. Give --out another folder.", (folder / name).string()));
    }
    require_no_results(folder / first_run_name);
    for (std::size_t number = 1; number <= reruns; ++number) require_no_results(folder / rerun_name(number));
}

void write_fix(const fixing::Account& account, const fs::path& folder, bool in_place) {
    write_file(folder / body_name, markdown_text(account));
    write_file(folder / json_name, json_text(account));
    fmt::println("\nReport: {}", (folder / account.runs.back() / "report.html").string());
    if (!account.has_patch()) return;
    const auto& files = account.proposal.patch().files;
    // `patch` and `git apply` pass over what comes before the first file.
    write_file(folder / patch_name, account.status() + "\n\n" + patch::unified_diff(files, fs::current_path()));
    fmt::println("For the pull request: {}", (folder / body_name).string());
    if (in_place && account.is_proved()) {
        patch::write_in_place(files);
        fmt::println("Changed {}, as {} shows.", counted(std::ssize(files), "file"), (folder / patch_name).string());
        return;
    }
    if (in_place) fmt::println("No file was changed, as the patch is not proved.");
    fmt::println("To apply it: patch -p1 < {}", shell_word((folder / patch_name).string()));
}

}  // namespace peakproof::cli
