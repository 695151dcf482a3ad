#include "harness/cli/judging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "harness/cli/out_folder.hpp"
#include "harness/cli/stored_run.hpp"
#include "harness/report/reports.hpp"
#include "support/text.hpp"

namespace peakproof::cli {

std::optional<ExitCode> failure_code(const RunOutcome& outcome, const Site& site) {
    if (outcome.ended.ending == Ending::interrupted) return ExitCode::interrupted;
    if (outcome.ended.ending != Ending::failed) return std::nullopt;
    fmt::println(stderr, "The run failed: {}", printable(outcome.ended.message));
    if (outcome.bad_input) return ExitCode::bad_input;
    if (const auto where = site.save_logs(); !where.empty()) fmt::println(stderr, "{}", where);
    return ExitCode::harness_failed;
}

bool is_strained(const Verdict& verdict) {
    return std::ranges::any_of(
        std::array{"generator_late", "host_starved", "load_not_delivered"},
        [&](const char* cause) { return std::ranges::contains(verdict.checks, cause, &CheckResult::cause); });
}

Verdict judge_folder(const fs::path& folder, const JudgingOptions& options) {
    const StoredRun stored(folder, options.overrides);
    const Run run = stored.run();
    const auto& verdict = stored.verdict;
    std::optional<Comparison> comparison;
    if (options.baseline != nullptr)
        comparison = compare(options.baseline->run(), options.baseline->verdict, run, verdict);
    const ReportFiles files(folder, stored.history.header, !options.overrides.empty());
    const auto& suffix = files.suffix();
    // First, so that a full disk does not cost the verdict too.
    if (options.print)
        fmt::print("{}",
                   terminal_summary(run, verdict, ::isatty(STDOUT_FILENO) != 0 && !environment_value("NO_COLOR")));
    if (options.print && comparison) fmt::print("\n{}", terminal_summary(*comparison));
    std::fflush(stdout);
    try {
        write_reports(run, verdict, folder, suffix, comparison ? &*comparison : nullptr);
    } catch (const std::system_error& error) {
        throw std::runtime_error(fmt::format("{}\nOnce that is mended, `peakproof judge {}` writes the reports.",
                                             error.what(), folder.string()));
    }
    if (options.print) fmt::println("\nReport: {}", (folder / fmt::format("report{}.html", suffix)).string());
    return verdict;
}

}  // namespace peakproof::cli
