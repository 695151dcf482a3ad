#include "harness/scenario/scenario_reader.hpp"

#include <ranges>

#include <fmt/format.h>

#include "harness/scenario/deployment.hpp"
#include "harness/scenario/scenario_parser.hpp"
#include "harness/scenario/stored_form.hpp"
#include "support/error.hpp"
#include "support/included_files.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

constexpr std::size_t largest_scenario = std::size_t{1} << 20;
constexpr std::size_t largest_included_file = std::size_t{16} << 20;

Node only_document(const fs::path& file) {
    auto documents = yaml::parse(read_file(file, largest_scenario), file.string());
    if (documents.empty()) throw BadInput(fmt::format("{}:1: the file holds no scenario", file.string()));
    if (documents.size() > 1)
        throw BadInput(fmt::format("{}: a second document; a file holds one scenario", documents[1].where.to_string()));
    if (documents[0].kind != Node::Kind::map)
        throw BadInput(fmt::format("{}: expected a map of keys and values", documents[0].where.to_string()));
    return std::move(documents[0]);
}

void fill_placeholders(Node& root, const Params& params, Secrets& secrets, Findings& findings) {
    const auto known = params_and_environment(params, secrets);
    const auto lookup = [&](const std::string& name) {
        auto value = known(name);
        if (value || name.starts_with("secret:")) return value;
        throw BadInput(fmt::format("unknown param '{}'; {}", name,
                                   suggest(name, std::views::keys(params) | std::ranges::to<std::vector>())));
    };
    expand_tree(root, lookup, findings, true);
}

[[noreturn]] void refuse(Findings findings, const Secrets& secrets) {
    for (auto& problem : findings.problems) problem.message = without_credentials(secrets.blank_out(problem.message));
    findings.throw_if_any();
    std::unreachable();
}

json::value without_checks(const Node& resolved) {
    auto rest = as_written(resolved);
    rest.as_object().erase("checks");
    return rest;
}

}  // namespace

LoadedScenario read_scenario(const ScenarioRequest& request, const Catalogue& catalogue) {
    const auto file = fs::is_directory(request.path) ? request.path / "scenario.yaml" : request.path;
    LoadedScenario loaded{.folder = file.parent_path()};
    Findings findings;
    Node written = only_document(file);

    const Params no_params;
    if (auto* params = written.find("params"))
        expand_tree(*params, params_and_environment(no_params, *loaded.secrets), findings);
    loaded.params = settle_params(written, request.variant, request.overrides, findings);
    loaded.resolved = written;
    fill_placeholders(loaded.resolved, loaded.params, *loaded.secrets, findings);
    include_files(loaded.resolved, loaded.folder, findings, largest_included_file);
    loaded.scenario = parse_scenario(loaded.resolved, catalogue, findings);
    loaded.manifests = read_deployment(loaded, findings);
    if (!findings.problems.empty()) refuse(findings, *loaded.secrets);

    for (const auto& reference : findings.references) {
        if (reference.kind == "workload") loaded.workloads_named.insert(reference.name);
    }
    loaded.stored =
        stored_form(written, loaded.resolved, loaded.params, request.variant, request.overrides, *loaded.secrets);
    return loaded;
}

void fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue, const Lookup& lookup) {
    Findings findings;
    expand_tree(
        loaded.resolved,
        [&](const std::string& name) {
            auto value = name.starts_with("secret:") ? lookup(name.substr(7)) : std::nullopt;
            if (value) {
                loaded.secrets->add(*value);
                without_credentials(*value, loaded.secrets.get());
            }
            return value;
        },
        findings);
    auto scenario = parse_scenario(loaded.resolved, catalogue, findings);
    if (!findings.problems.empty()) refuse(findings, *loaded.secrets);
    loaded.scenario = std::move(scenario);
}

Scenario reread_scenario(StoredScenario& stored, const Overrides& overrides, const Catalogue& catalogue) {
    if (!stored.source.is_object()) throw BadInput("the history's first line holds no scenario");
    const yaml::Location where{std::make_shared<const std::string>("the stored scenario")};
    Findings findings;
    Secrets unused;
    const auto resolve = [&](const Overrides& changes) {
        auto source = stored.source;
        source.as_object()["params"] = to_json(stored.params);
        auto root = yaml::from_json(source, where);
        const auto params = settle_params(root, "", changes, findings);
        fill_placeholders(root, params, unused, findings);
        return root;
    };

    const auto original = resolve({});
    for (const auto& [key, value] : overrides) {
        const auto changed = resolve({{key, value}});
        findings.throw_if_any();
        const bool unused_by_checks = stored.params.contains(key) &&
                                      !json::serialize(value_at(stored.source, "/checks")).contains("${" + key + "}");
        if (unused_by_checks || without_checks(changed) != without_checks(original)) {
            throw BadInput(
                fmt::format("--set {}: judging again can change only the checks; run again to change the rest", key));
        }
    }
    const auto root = resolve(overrides);
    auto scenario = parse_scenario(root, catalogue, findings, Reading::lenient);
    findings.throw_if_any();
    for (const auto& [key, value] : overrides) stored.overrides[key] = value;
    stored.resolved = as_written(root);
    return scenario;
}

}  // namespace peakproof
