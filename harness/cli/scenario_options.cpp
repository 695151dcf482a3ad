#include "harness/cli/scenario_options.hpp"

#include <random>

#include <CLI/ExtraValidators.hpp>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "checks/evidence/scale.hpp"
#include "harness/cli/catalogue.hpp"
#include "harness/cli/files_digest.hpp"
#include "harness/fit/fit.hpp"
#include "support/text.hpp"

namespace peakproof::cli {

std::string file_name_from(std::string name) {
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return name.substr(0, 100);
}

void ScenarioOptions::declare(CLI::App& command) {
    command.add_option("--variant", variant, "One of the scenario's named sets of params.");
    command.add_option("--set", assignments, "Override a param, or a setting by its path: checks.http_slo.p99=1s.")
        ->type_name("K=V")
        ->allow_extra_args(false);
}

LoadedScenario ScenarioOptions::read(const fs::path& path, const Destination& destination,
                                     const Overrides& further) const {
    auto overrides = further;
    overrides.merge(parse_assignments("--set", assignments));
    return read_scenario({path, variant, overrides, destination}, catalogue());
}

void RehearsalOptions::declare(CLI::App& command) {
    scenario.declare(command);
    auto* lab = command
                    .add_option("--cluster", site.provider,
                                "A lab cluster. auto takes kind if a container engine answers, else embedded.")
                    ->check(CLI::IsMember({"auto", "embedded", "kind"}));
    auto* context = command.add_option("--context", site.context, "Your own cluster, by its kubeconfig context.")
                        ->excludes(lab)
                        ->check([](const std::string& name) { return name.empty() ? "it is empty" : ""; });
    command.add_option("--namespace", site.name_space, "Overrides the scenario's and the context's.");
    command.add_option("--image", site.image, "peakproof's own image, where your cluster can pull it.")->needs(context);
    command
        .add_option("--trust", site.trusted, "Deploy pods that use this Secret or ConfigMap, though it cannot be read.")
        ->type_name("KIND/NAME")
        ->allow_extra_args(false)
        ->needs(context);
    const auto map_images = [this](const std::vector<std::string>& pairs) {
        site.image_map = parse_assignments("--map-image", pairs);
    };
    command
        .add_option_function<std::vector<std::string>>("--map-image", map_images,
                                                       "Use another image in place of one in the manifests.")
        ->type_name("FROM=TO")
        ->allow_extra_args(false);
    command.add_option("--out", out, "The folder for the history and the reports. Default: a new one under runs/.")
        ->type_name("DIR");
    command.add_flag("--keep", site.keep, "Leave the cluster and what was deployed running. Faults are still undone.");
    command.add_flag("--fit{auto}", fit,
                     "Rehearse a scale model that fits this machine, or one of this share: --fit=1/20.");
    command.add_flag("--fail-fast", fail_fast, "Stop a run as soon as its NO-GO is certain. Faults are still undone.");
    command.add_option("--seed", seed, "Repeats the random choices of an earlier run.");
    command.add_option("--metrics-port", metrics_port, "Serve the live figures for Prometheus on this loopback port.");
}

LoadedScenario RehearsalOptions::read_for(const Site& where, const fs::path& path, const Overrides& further) const {
    auto loaded = scenario.read(path, where.destination(), further);
    const auto machine = fit::Machine::this_one();
    if (fit == "auto" && !where.is_lab()) throw BadInput("with --context, give --fit a share, as in --fit=1/20");
    if (fit) {
        const double divisor =
            fit == "auto" ? fit::choose_divisor(loaded, machine, catalogue()) : fit::parse_divisor(*fit);
        loaded = fit::divided(loaded, divisor, catalogue());
        loaded.notes.push_back(divisor == 1
                                   ? "It runs at its full size."
                                   : fmt::format("It runs as a scale model at {}.", fit::factor_in_words(divisor)));
        if (const auto easier = roundings(loaded.scale_model.value_or(ScaleModel()), Lean::in_favour); !easier.empty())
            loaded.notes.push_back(
                fmt::format("Warning: the model has it easier than production in {}. That may cost the GO.",
                            fmt::join(easier, ", and ")));
    }
    if (const auto warning = where.is_lab() ? fit::check_room(loaded, machine) : std::nullopt)
        loaded.notes.push_back("Warning: " + *warning);
    where.translate(loaded);
    return loaded;
}

OutFolder RehearsalOptions::folder_for(const std::string& name) const {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    return OutFolder(out.empty() ? fs::path("runs") / fmt::format("{}-{:%Y%m%d-%H%M%S}", file_name_from(name), now)
                                 : out);
}

RunOptions RehearsalOptions::run_options(const fs::path& path, const LoadedScenario& loaded,
                                         const fs::path& folder) const {
    Header header{.version = PEAKPROOF_VERSION,
                  .command = "peakproof run " + shell_word(path.string()),
                  .seed = seed.value_or(std::random_device()())};
    header.scenario_path = fs::proximate(fs::absolute(path), fs::absolute(folder)).string();
    header.files_digest = files_digest(loaded);
    const auto add = [&](std::string_view flag, const std::string& value) {
        if (!value.empty()) header.command += fmt::format(" {} {}", flag, shell_word(value));
    };
    add("--variant", scenario.variant);
    for (const auto& [key, value] : loaded.stored.overrides) add("--set", fmt::format("{}={}", key, value));
    if (loaded.scale_model) header.command += " --fit=" + fit::factor_in_words(loaded.scale_model->divisor);
    add("--cluster", site.provider == "auto" ? "" : site.provider);
    add("--context", site.context);
    add("--namespace", site.name_space);
    add("--image", site.image);
    for (const auto& store : site.trusted) add("--trust", store);
    for (const auto& [from, to] : site.image_map) add("--map-image", fmt::format("{}={}", from, to));
    add("--seed", std::to_string(header.seed));
    return {folder, header, metrics_port, fail_fast};
}

}  // namespace peakproof::cli
