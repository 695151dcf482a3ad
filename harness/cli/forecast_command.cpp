#include <list>
#include <ranges>

#include <fmt/format.h>

#include "forecast/forecast.hpp"
#include "harness/cli/files_digest.hpp"
#include "harness/cli/forecasting.hpp"
#include "harness/cli/judging.hpp"
#include "harness/cli/manifest_source.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/cli/worst_script.hpp"
#include "harness/conductor/headroom_results.hpp"
#include "harness/forecast/what_if.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

constexpr double largest_multiple = 100'000;
constexpr Duration longest_peak = 24h;

struct ForecastArguments {
    fs::path folder;
    fs::path scenario;
    std::string load = "1x";
    std::string lasts;
    ManifestSource production;
    std::vector<std::string> assignments, start_ups;
    bool worst = false;
    fs::path out;
};

double parse_multiple(std::string_view text) try {
    for (const std::string_view times : {"x", "X", "×"}) {
        if (text.ends_with(times)) text.remove_suffix(times.size());
    }
    if (const double multiple = parse_number(text); multiple > 0 && multiple <= largest_multiple) return multiple;
    throw BadInput("");
} catch (const BadInput&) {
    throw BadInput("--load takes a multiple of the scenario's load, above 0 and up to 100000, as in --load 40x");
}

/// A run's folder, or each trial's of a headroom search.
std::vector<fs::path> run_folders(const fs::path& folder) {
    std::vector<fs::path> folders;
    while (fs::exists(folder / trial_folder_name(folders.size() + 1) / history_file_name))
        folders.push_back(folder / trial_folder_name(folders.size() + 1));
    return folders.empty() ? std::vector{folder} : folders;
}

fs::path scenario_of(const ForecastArguments& options, const fs::path& folder, const Header& header) {
    if (!options.scenario.empty()) return options.scenario;
    const auto path = (folder / header.scenario_path).lexically_normal();
    if (!header.scenario_path.empty() && fs::exists(path)) return path;
    throw BadInput(
        "a forecast reads the run's scenario and its manifests, which are not where they were. Give --scenario FILE.");
}

void set_size(forecast::Plan& plan, const ForecastArguments& options) {
    plan.multiple = parse_multiple(options.load);
    if (!options.lasts.empty()) plan.lasts = parse_duration(options.lasts);
    if (plan.lasts > longest_peak) throw BadInput("--lasts may be at most 24h");
    for (const auto& [name, time] : parse_assignments("--start-up", options.start_ups)) {
        if (!plan.workloads.contains(name))
            throw BadInput(
                fmt::format("--start-up: unknown workload '{}'; {}", name,
                            suggest(name, std::views::keys(plan.workloads) | std::ranges::to<std::vector>())));
        plan.workloads.at(name).start_up = parse_duration(time);
    }
}

Header forecast_header(const ForecastArguments& options, const Header& run, const LoadedScenario& asked) {
    Header header{.version = PEAKPROOF_VERSION,
                  .started = format_utc(std::chrono::system_clock::now()),
                  .command = "peakproof forecast " + shell_word(options.folder.string()),
                  .seed = run.seed,
                  .scenario = asked.stored};
    const auto add = [&](std::string_view flag, const std::string& value) {
        if (!value.empty()) header.command += fmt::format(" {} {}", flag, shell_word(value));
    };
    add("--scenario", options.scenario.string());
    add("--load", options.load);
    add("--lasts", options.lasts);
    for (const auto& path : options.production.paths) add("--manifests", path);
    for (const auto& key : std::views::keys(parse_assignments("--set", options.assignments)))
        add("--set", key + "=" + asked.stored.overrides.at(key));
    for (const auto& start_up : options.start_ups) add("--start-up", start_up);
    if (options.worst) header.command += " --worst";
    return header;
}

fs::path unused_folder_in(const fs::path& run) {
    for (int number = 1;; ++number) {
        if (auto path = run / fmt::format("forecast-{}", number); !fs::exists(path)) return path;
    }
}

ExitCode run_forecast(const ForecastArguments& options) {
    const auto folders = run_folders(options.folder);
    std::list<StoredRun> stored(folders.begin(), folders.end());
    const auto& header = stored.front().history.header;
    if (const auto flaw = why_not_to_forecast_from(stored.front()))
        throw BadInput(fmt::format("{}: {}", options.folder.string(), *flaw));
    stored.remove_if([](const StoredRun& trial) { return why_not_to_forecast_from(trial).has_value(); });

    ScenarioRequest request{scenario_of(options, folders.front(), header), header.scenario.variant,
                            header.scenario.overrides};
    const auto assignments = parse_assignments("--set", options.assignments);
    for (auto& [key, value] : request.overrides) {
        if (!value.contains(redacted)) continue;
        if (!assignments.contains(key))
            throw BadInput(
                fmt::format("the history keeps no value for the run's --set {0}; give it again: --set {0}=VALUE", key));
        value = assignments.at(key);
    }
    const auto as_run = read_scenario(request, catalogue());
    if (!header.files_digest.empty() && header.files_digest != files_digest(as_run))
        throw BadInput(
            fmt::format("{} or its manifests have changed since the run, which does not show what the change does. "
                        "Run it again; or put the files back, and give the change as --set or --manifests.",
                        as_run.file.string()));
    for (const auto& [key, value] : assignments) request.overrides[key] = value;
    auto asked = read_scenario(request, catalogue());
    const bool of_production = !options.production.paths.empty();
    if (of_production) forecast::overlay(asked, options.production.read());
    forecast::Question question{plan_for(as_run, asked, of_production), forecast_header(options, header, asked),
                                options.worst};
    set_size(question.plan, options);

    const OutFolder out(options.out.empty() ? unused_folder_in(options.folder) : options.out);
    const auto script = out.path() / worst_script_name;
    if (options.worst && fs::exists(fs::symlink_status(script)))
        throw BadInput(fmt::format("{} would be overwritten; move it, or give another --out", script.string()));
    std::vector<forecast::Measured> runs;
    for (const auto& each : stored) runs.push_back({each.run(), each.verdict});
    {
        const auto [found, records] = forecast::make_forecast(question, runs);
        HistoryWriter writer(out.path() / history_file_name, question.header, *asked.secrets);
        for (const auto& record : records) writer.append(record);
        writer.finish();
        if (found.worst && !found.worst->empty())
            write_worst_script(script, {request.path, asked, stored.front().history, found,
                                        of_production || !options.start_ups.empty()});
    }
    return exit_code(judge_folder(out.path()));
}

}  // namespace

Action forecast_command(CLI::App& command) {
    const auto options = std::make_shared<ForecastArguments>();
    command.add_option("dir", options->folder, "The folder of a run, or of a headroom search.")->required();
    command.add_option("--load", options->load, "A multiple of the scenario's load, such as 40x.")->type_name("Nx");
    command.add_option("--lasts", options->lasts, "Hold the peak until the load has lasted this long, such as 4h.")
        ->type_name("TIME");
    add_repeated(command, "--manifests", options->production.paths, "PATH",
                 "Production's manifests, in place of their namesakes in the scenario's.");
    add_repeated(command, "--set", options->assignments, "K=V", "A what-if: a param, or a setting by its path.");
    add_repeated(command, "--start-up", options->start_ups, "WORKLOAD=TIME",
                 "A what-if: how long a pod takes to be Ready.");
    command.add_flag("--worst", options->worst, "Search for the worst timing of the faults, and forecast that.");
    command.add_option("--scenario", options->scenario, "The run's scenario, if it has moved.")->type_name("FILE");
    command.add_option("--out", options->out, "The folder for the forecast. Default: a new one inside DIR.")
        ->type_name("DIR");
    return [options] { return run_forecast(*options); };
}

}  // namespace peakproof::cli
