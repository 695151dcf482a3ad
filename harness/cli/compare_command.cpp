#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "harness/cli/stored_run.hpp"
#include "harness/report/comparison.hpp"

namespace peakproof::cli {

Action compare_command(CLI::App& command) {
    struct Options {
        fs::path before;
        fs::path after;
        std::string tolerance = format_share(default_tolerance.fraction);
    };
    const auto options = std::make_shared<Options>();
    command.add_option("run_a", options->before, "The folder of the earlier run.")->required();
    command.add_option("run_b", options->after, "The folder of the later run.")->required();
    command.add_option("--tolerance", options->tolerance, "How far a figure may move before it counts as changed.")
        ->type_name("SHARE")
        ->capture_default_str();
    command.footer("Exits with 1 for a regression, else with 2 if either run is INCONCLUSIVE.");
    return [options] {
        const auto tolerance = parse_share(options->tolerance);
        const StoredRun before(options->before);
        const StoredRun after(options->after);
        const auto comparison = compare(before.run(), before.verdict, after.run(), after.verdict, tolerance);
        fmt::print("{}", terminal_summary(comparison));
        return exit_code(comparison);
    };
}

}  // namespace peakproof::cli
