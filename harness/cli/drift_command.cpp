#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "checks/audit/formats.hpp"
#include "harness/cli/manifest_source.hpp"

namespace peakproof::cli {
namespace {

struct DriftSide {
    std::string place;
    std::vector<std::string> values;

    std::vector<yaml::Node> read() const {
        constexpr std::string_view live = "live:";
        if (!place.starts_with(live)) return ManifestSource{.paths = {place}, .chart = {.values = values}}.read();
        // From the right, because the name of a context may hold colons.
        const auto colon = place.rfind(':');
        const auto context = colon < live.size() ? "" : place.substr(live.size(), colon - live.size());
        return ManifestSource{.context = context, .name_space = place.substr(colon + 1)}.read();
    }
};

}  // namespace

Action drift_command(CLI::App& command) {
    struct Arguments {
        DriftSide staging, production;
        std::string format = "text";
    };
    const auto given = std::make_shared<Arguments>();
    command.add_option("staging", given->staging.place, "Manifests, as for audit, or live:[CONTEXT:]NAMESPACE.")
        ->required();
    command.add_option("prod", given->production.place, "The same, for the environment to compare it with.")
        ->required();
    add_repeated(command, "--staging-values", given->staging.values, "FILE",
                 "A values file, if STAGING is a Helm chart.");
    add_repeated(command, "--prod-values", given->production.values, "FILE", "A values file, if PROD is a Helm chart.");
    command.add_option("--format", given->format)->check(CLI::IsMember({"text", "json"}));
    command.footer("Exits with 1 on a difference that changes behaviour, and with 2 if one cannot be ruled out.");
    return [given] {
        const auto staging = given->staging.read();
        const auto differences = audit::drift_between(staging, given->production.read());
        fmt::print("{}", given->format == "json" ? pretty(as_json(differences)) : as_text(differences));
        return exit_code(verdict_on(differences));
    };
}

}  // namespace peakproof::cli
