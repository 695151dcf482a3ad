#include "harness/scenario/deployment.hpp"

#include <fmt/format.h>

#include "manifests/manifest_files.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

std::string namespace_of(const Scenario& scenario, const std::vector<Node>& manifests) {
    if (!scenario.name_space.empty()) return scenario.name_space;
    for (const auto& object : manifests) {
        if (const auto& name_space = object["metadata"]["namespace"]) return name_space.text;
    }
    return {};
}

void remember_secrets(const Node& object, Secrets& secrets, Findings& findings) {
    if (object["kind"].text != "Secret") return;
    for (const auto& entry : object["stringData"].children) secrets.add_setting(entry.key, entry.text);
    for (const auto& entry : object["data"].children) {
        secrets.add(entry.text);
        try {
            secrets.add_setting(entry.key, from_base64(entry.text));
        } catch (const BadInput& error) {
            findings.add(entry.where, fmt::format("{}: {}", entry.key, error.what()));
        }
    }
}

std::vector<Node> read_source(const Deployable& source, const LoadedScenario& loaded) {
    ManifestOptions options;
    options.name_space = loaded.scenario.name_space;
    for (const auto& values : source.chart.values) options.values_files.push_back(loaded.folder / values);
    auto objects = read_manifests((loaded.folder / source.path).lexically_normal(), options);
    if (objects.empty()) throw BadInput(fmt::format("'{}' holds no Kubernetes object", source.path));
    return objects;
}

void check_names(const std::vector<Node>& manifests, const std::string& name_space, Findings& findings) {
    std::vector<std::string> workloads;
    std::vector<std::string> services;
    for (const auto& object : manifests) {
        const auto& metadata = object["metadata"];
        if (metadata["name"].text.empty()) findings.add(object.where, "the object has no metadata.name");
        if (metadata["namespace"] && metadata["namespace"].text != name_space) {
            findings.add(metadata["namespace"].where,
                         fmt::format("a run has one namespace, and it is '{}'", name_space));
        }
        if (is_nais_application(object)) {
            workloads.push_back(metadata["name"].text);
            services.push_back(metadata["name"].text);
        }
        if (is_workload(object["kind"].text)) workloads.push_back(metadata["name"].text);
        if (object["kind"].text == "Service") services.push_back(metadata["name"].text);
    }
    check_references(findings, "workload", workloads);
    check_references(findings, "service", services);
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
    // Other ${…} is left alone: scripts in manifests are full of it.
    expand_tree(object, params_and_environment(params, *loaded.secrets), findings);
}

std::vector<Node> read_deployment(const LoadedScenario& loaded, Findings& findings) {
    auto manifests = throwaway_manifests(loaded.scenario);
    bool complete = !loaded.scenario.deploy.empty();
    for (const auto& source : loaded.scenario.deploy) {
        try {
            for (auto& object : read_source(source, loaded)) {
                fill_params(object, loaded, findings);
                remember_secrets(object, *loaded.secrets, findings);
                manifests.push_back(std::move(object));
            }
        } catch (const BadInput& error) {
            findings.add(loaded.resolved["deploy"].where, fmt::format("deploy: {}", error.what()));
            complete = false;
        }
    }
    if (complete || loaded.scenario.deploy.empty())
        apply_patches(loaded.scenario.patches, manifests, findings, loaded.resolved["patches"].where);
    if (complete) check_names(manifests, namespace_of(loaded.scenario, manifests), findings);
    return manifests;
}

std::string stated_namespace(const LoadedScenario& loaded) {
    return namespace_of(loaded.scenario, loaded.manifests);
}

}  // namespace peakproof
