#include "harness/scenario/deployment.hpp"

#include <fmt/format.h>

#include "manifests/hooks.hpp"
#include "manifests/install_plan.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/names.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

// A chart repeats the namespace that it was rendered for, which is no wish of its own.
std::string namespace_named_in(const std::vector<Node>& manifests, const std::string& rendered_for) {
    for (const auto& object : manifests) {
        const auto& name_space = object["metadata"]["namespace"].text;
        if (!name_space.empty() && name_space != rendered_for) return name_space;
    }
    return {};
}

void remember_secrets(const Node& object, Secrets& secrets, Findings& findings) {
    if (object["kind"].text != "Secret") return;
    for (const auto& entry : object["stringData"].children) {
        // A throwaway server's login is in the manual, and its password is a word that messages use.
        if (entry.text != throwaway_password && !entry.text.contains(fmt::format(":{}@", throwaway_password)))
            secrets.add_setting(entry.key, entry.text);
    }
    for (const auto& entry : object["data"].children) {
        secrets.add(entry.text);
        try {
            secrets.add_setting(entry.key, from_base64(entry.text));
        } catch (const BadInput& error) {
            findings.add(entry.where, fmt::format("{}: {}", entry.key, error.what()));
        }
    }
}

/// Unset if a source could not be read.
std::optional<std::vector<Node>> read_sources(const LoadedScenario& loaded, Findings& findings) {
    std::vector<Node> manifests;
    bool complete = true;
    for (const auto& source : loaded.scenario.deploy) {
        try {
            auto objects = read_manifests(source, loaded.folder, {.target = loaded.target});
            if (objects.empty()) throw BadInput(fmt::format("'{}' holds no Kubernetes object", source.path));
            for (auto& object : objects) fill_params(object, loaded, findings);
            manifests.append_range(objects | std::views::as_rvalue);
        } catch (const BadInput& error) {
            findings.add(loaded.resolved["deploy"].where, fmt::format("deploy: {}", error.what()));
            complete = false;
        }
    }
    return complete ? std::optional(std::move(manifests)) : std::nullopt;
}

bool deploys_chart(const LoadedScenario& loaded) {
    return std::ranges::any_of(loaded.scenario.deploy,
                               [&](const Deployable& source) { return holds_chart(loaded.folder / source.path); });
}

// Outside a ConfigMap, it may well have been meant for us.
const Node* variable_left_in(const Node& node) {
    if (node.text.contains("${env:")) return &node;
    if (node["kind"].text == "ConfigMap") return nullptr;
    for (const auto& child : node.children) {
        if (const auto* found = variable_left_in(child)) return found;
    }
    return nullptr;
}

// The run must know a Job's name to wait for it.
void name_if_generated(Node& object) {
    auto* metadata = object.find("metadata");
    if (metadata == nullptr || (*metadata)["name"] || !(*metadata)["generateName"]) return;
    auto name = (*metadata)["generateName"];
    name.key = "name";
    name.text += "1";
    std::erase_if(metadata->children, [](const Node& field) { return field.key == "name"; });
    metadata->children.push_back(std::move(name));
}

void check_names(const std::vector<Node>& manifests, const std::string& stated, const std::string& name_space,
                 Findings& findings) {
    std::vector<std::string> jobs;
    std::vector<std::string> workloads;
    std::vector<std::string> services;
    for (const auto& object : manifests) {
        const auto& metadata = object["metadata"];
        if (metadata["name"].text.empty()) findings.add(object.where, "the object has no metadata.name");
        if (metadata["namespace"] && !manifest::one_of(metadata["namespace"].text, {"", stated, name_space})) {
            findings.add(metadata["namespace"].where,
                         fmt::format("a run has one namespace, and it is '{}'", stated.empty() ? name_space : stated));
        }
        if (is_nais_application(object)) {
            workloads.push_back(metadata["name"].text);
            services.push_back(metadata["name"].text);
        }
        if (is_workload(object["kind"].text)) workloads.push_back(metadata["name"].text);
        for (const auto* key : {"name", "generateName"}) {
            if (runs_to_an_end(object) && metadata[key]) jobs.push_back(metadata[key].text);
        }
        if (object["kind"].text == "Service") services.push_back(metadata["name"].text);
    }
    check_references(findings, "workload", workloads);
    check_references(findings, "service", services);
    check_references(findings, "job", jobs);
}

}  // namespace

bool is_workload(std::string_view kind) {
    return kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet";
}

bool is_nais_application(const Node& object) {
    return object["kind"].text == "Application" && object["apiVersion"].text.starts_with("nais.io/");
}

Params declared_params(const Node& object) {
    Params params;
    const auto& defaults = object["metadata"]["annotations"]["peakproof.dev/params"];
    for (const auto& assignment : split(defaults.text, ',')) {
        const auto equals = assignment.find('=');
        if (equals == std::string::npos)
            throw BadInput(defaults.where.to_string() + ": peakproof.dev/params takes NAME=VALUE, NAME=VALUE");
        params[std::string(trim(assignment.substr(0, equals)))] = trim(assignment.substr(equals + 1));
    }
    return params;
}

void fill_params(Node& object, const LoadedScenario& loaded, Findings& findings) {
    auto params = loaded.params;
    params.merge(declared_params(object));
    // Any other ${…} is the application's own, as ${env:NAME} is the OpenTelemetry Collector's.
    const auto lookup = params_and_environment(params, *loaded.secrets);
    expand_tree(
        object, [&](const std::string& name) { return name.starts_with("env:") ? std::nullopt : lookup(name); },
        findings);
}

void read_deployment(LoadedScenario& loaded, const Destination& destination, Findings& findings) {
    const auto& scenario = loaded.scenario;
    const bool has_chart = deploys_chart(loaded);
    auto& name_space = loaded.target.name_space;
    if (destination.cluster) loaded.target.cluster = destination.cluster;
    if (has_chart && !destination.cluster) loaded.notes.push_back(assumed_cluster_note());

    name_space = destination.name_space.empty() ? scenario.name_space : destination.name_space;
    const bool settled = !name_space.empty();
    if (!settled) name_space = destination.fallback_namespace;
    auto objects = read_sources(loaded, findings);
    if (!objects) return;
    auto stated = scenario.name_space;
    if (stated.empty()) stated = namespace_named_in(*objects, has_chart ? name_space : "");
    if (!settled && !stated.empty() && std::exchange(name_space, stated) != stated && has_chart)
        objects = read_sources(loaded, findings);
    if (!objects) return;

    auto& manifests = loaded.manifests = throwaway_manifests(scenario);
    manifests.append_range(*objects | std::views::as_rvalue);
    // Before the patches too, since what they replace was a secret of production's.
    for (const auto& object : manifests) {
        remember_secrets(object, *loaded.secrets, findings);
        if (const auto* left = variable_left_in(object))
            loaded.notes.push_back(left->where.to_string() +
                                   ": ${env:…} is left as it is in a manifest. To fill it, use a param.");
    }
    apply_patches(scenario.patches, manifests, findings, loaded.resolved["patches"].where);
    if (auto note = drop_uninstalled(manifests); !note.empty()) loaded.notes.push_back(std::move(note));
    for (auto& object : manifests) {
        remember_secrets(object, *loaded.secrets, findings);
        name_if_generated(object);
    }
    if (!scenario.deploy.empty()) check_names(manifests, stated, name_space, findings);
}

}  // namespace peakproof
