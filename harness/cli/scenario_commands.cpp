// The commands that read a scenario or a history, and touch no cluster.

#include <fmt/format.h>

#include "harness/cli/catalogue.hpp"
#include "harness/cli/judging.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/conductor/preflight.hpp"
#include "harness/scenario/translation.hpp"
#include "model/load/plan_summary.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

template <class Kind>
std::string list_types(std::string_view title, const std::vector<PartType<Kind>>& types) {
    auto text = fmt::format("{}:\n", title);
    for (const auto& type : types) text += fmt::format("  {:<21}{}\n", type.name, type.summary);
    return text;
}

std::string_view what_arrives(const Load& load) {
    if (load.kafka) return "message";
    const auto has_steps = [](const Journey& journey) { return journey.steps.size() > 1; };
    return load.http && std::ranges::any_of(load.http->mix, has_steps) ? "arrival" : "request";
}

void warn_of_lab_refusal(LoadedScenario loaded, const Site& lab) try {
    lab.translate(loaded);
    lab.admit(loaded);
} catch (const BadInput& error) {
    fmt::println("Warning: a cluster without KEDA would refuse it: {}", printable(error.what()));
}

}  // namespace

std::string catalogue_help() {
    return fmt::format("{}\n{}\n`peakproof explain NAME` gives the keys of each, and an example.",
                       list_types("Faults", catalogue().faults), list_types("Checks", catalogue().checks));
}

Action validate_command(CLI::App& command) {
    const auto options = std::make_shared<std::pair<fs::path, ScenarioOptions>>();
    command.add_option("scenario", options->first, "A file, or a folder that holds scenario.yaml.")->required();
    options->second.declare(command);
    command.footer(catalogue_help);
    return [options] {
        const Site lab({});
        auto loaded =
            options->second.read(options->first, {.fallback_namespace = lab.destination().fallback_namespace});
        const auto is_scaled_object = [](const yaml::Node& object) { return object["kind"].text == "ScaledObject"; };
        std::optional<LoadedScenario> untranslated;
        if (std::ranges::any_of(loaded.manifests, is_scaled_object)) untranslated = loaded;
        // Whether a ScaledObject needs translating depends on the cluster.
        translate_manifests(
            loaded, [](const std::string& api_version) { return api_version.starts_with("keda.sh/"); }, true);
        lab.admit(loaded);
        check_before_run(loaded, lab);
        if (untranslated) warn_of_lab_refusal(std::move(*untranslated), lab);
        for (const auto& note : loaded.notes) fmt::println("{}", printable(note));
        const auto& scenario = loaded.scenario;
        for (const auto& [name, load] : scenario.load)
            fmt::println("Load {}: {}.", printable(name), summary_of(load.plan, what_arrives(load)));
        fmt::println("{} is valid: {}, {}, {}, {}.", scenario.name, counted(std::ssize(loaded.manifests), "object"),
                     counted(std::ssize(scenario.load), "load"), counted(std::ssize(scenario.faults), "fault"),
                     counted(std::ssize(scenario.checks), "check"));
        return ExitCode::go;
    };
}

Action judge_command(CLI::App& command) {
    const auto options = std::make_shared<std::pair<fs::path, std::vector<std::string>>>();
    command.add_option("folder", options->first, "A run's folder.")->required();
    command
        .add_option("--set", options->second,
                    "Override a check's setting, such as checks.http_slo.p99=1s, or a param that only checks use.")
        ->type_name("K=V")
        ->allow_extra_args(false);
    return [options] {
        return exit_code(judge_folder(options->first, {.overrides = parse_assignments("--set", options->second)}));
    };
}

Action schema_command(CLI::App& /*command*/) {
    return [] {
        fmt::print("{}", pretty(scenario_schema(catalogue())));
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
