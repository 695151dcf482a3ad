#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "checks/diagnosis/diagnosis.hpp"
#include "harness/cli/catalogue.hpp"
#include "harness/cli/judging.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/conductor/headroom_results.hpp"
#include "harness/report/wording.hpp"
#include "support/waiting.hpp"

namespace peakproof::cli {
namespace {

struct HeadroomArguments : RehearsalOptions {
    fs::path path;
    double widest = 10;
    std::size_t trials = 6;
};

Overrides scaled_by(double multiple, const LoadedScenario& as_written) {
    Overrides overrides;
    for (const auto& load : as_written.resolved["load"].children) {
        const double own = load["scale"] ? parse_number(load["scale"].text) : 1;
        overrides[fmt::format("load.{}.scale", load.key)] = fmt::format("{:g}", own * multiple);
    }
    return overrides;
}

Trial trial_of(double multiple, const Verdict& verdict) {
    Trial trial{multiple, verdict.decision};
    trial.strained = is_strained(verdict);
    for (const auto& check : verdict.checks) {
        if (verdict.decision == Decision::no_go ? !check.blocks() : check.status != Status::inconclusive) continue;
        trial.check = printable(check.type == diagnosis_type ? check.cause : check.name);
        trial.summary = printable(check.summary);
        break;
    }
    return trial;
}

ExitCode find_headroom(const HeadroomArguments& options) {
    Site site(options.site);
    const auto as_written = options.scenario.read(options.path, site.destination());
    const auto out = options.folder_for(as_written.scenario.name + "-headroom");
    const auto& folder = out.path();
    for (std::size_t number = 1; number <= options.trials; ++number)
        require_no_results(folder / trial_folder_name(number));
    HeadroomSearch search(options.widest, options.trials);
    catch_interrupts();
    auto code = ExitCode::go;
    while (const auto multiple = search.next()) {
        const auto number = search.trials().size() + 1;
        fmt::println(stderr, "Trial {}: {:.2f}× the load", number, *multiple);
        const auto loaded = options.read_for(site, options.path, scaled_by(*multiple, as_written));
        const auto trial_folder = folder / trial_folder_name(number);
        const auto outcome =
            conduct(loaded, catalogue(), site, options.run_options(options.path, loaded, trial_folder));
        const auto verdict = judge_folder(trial_folder, {.print = false});
        if (const auto failure = failure_code(outcome, site)) {
            code = *failure;
            break;
        }
        search.add(trial_of(*multiple, verdict));
        if (number == 1) code = exit_code(verdict);
    }
    require_no_results(folder);
    write_headroom(search, as_written.scenario.name, folder);
    if (!search.trials().empty())
        fmt::println("\n{}\n\n{}\nReport: {}", search.answer(), headroom_chart(search),
                     (folder / "headroom.html").string());
    return code;
}

}  // namespace

Action headroom_command(CLI::App& command) {
    const auto options = std::make_shared<HeadroomArguments>();
    command.add_option("scenario", options->path, "A file, or a folder that holds scenario.yaml.")->required();
    options->declare(command);
    command.remove_option(command.get_option("--keep"));
    command.add_option("--max", options->widest, "Search below this multiple. Default: 10.")
        ->check(CLI::Range(1.1, 1000.0));
    command.add_option("--trials", options->trials, "At most this many runs. Default: 6.")->check(CLI::Range(2, 30));
    return [options] { return find_headroom(*options); };
}

}  // namespace peakproof::cli
