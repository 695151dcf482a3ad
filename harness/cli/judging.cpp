#include "harness/cli/judging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "harness/cli/catalogue.hpp"
#include "harness/history/history_file.hpp"
#include "harness/report/reports.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

std::string unused_suffix(const fs::path& folder) {
    for (int number = 1;; ++number) {
        auto suffix = fmt::format("-set-{}", number);
        if (!fs::exists(folder / fmt::format("verdict{}.json", suffix))) return suffix;
    }
}

}  // namespace

Verdict judge_folder(const fs::path& folder, const JudgingOptions& options) {
    auto history = read_history(folder / history_file_name);
    const auto scenario = reread_scenario(history.header.scenario, options.overrides, catalogue());
    const Run run{scenario, history};
    auto verdict = judge(run);
    const auto suffix = options.overrides.empty() ? "" : unused_suffix(folder);
    // First, so that a full disk does not cost the verdict too.
    if (options.print)
        fmt::print("{}",
                   terminal_summary(run, verdict, ::isatty(STDOUT_FILENO) != 0 && !environment_value("NO_COLOR")));
    write_reports(run, verdict, folder, suffix);
    if (options.print) fmt::println("\nReport: {}", (folder / fmt::format("report{}.html", suffix)).string());
    return verdict;
}

}  // namespace peakproof::cli
