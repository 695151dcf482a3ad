// The audit never says GO about what it did not read.

#include <algorithm>
#include <array>
#include <set>

#include "checks/audit/implied_connections.hpp"
#include "checks/audit/operators.hpp"
#include "checks/audit/rules.hpp"
#include "checks/audit/settings.hpp"
#include "manifests/names.hpp"
#include "manifests/releases.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

// spec.template.spec.containers is three levels down, and an operator may put a list of groups above that.
constexpr int deepest_pod_field = 5;

Object as_object(const yaml::Node& document) {
    return {Field(document), document["kind"].text, document["metadata"]["name"].text,
            document["metadata"]["namespace"].text};
}

bool deploys_from_elsewhere(const yaml::Node& document) {
    return is_release(document) ||
           // Misspelt, a release would otherwise be passed over in silence.
           (document["apiVersion"].text.contains("fluxcd.io/") &&
            Name(document["kind"].text).is({"helmrelease", "kustomization"})) ||
           (document["apiVersion"].text.starts_with("argoproj.io/") &&
            Name(document["kind"].text).is({"application"})) ||
           one_of(document["kind"].text, {"ApplicationSet", "HelmChart", "ResourceSet", "GitRepo", "Release"});
}

bool describes_pods(const yaml::Node& node, int depth) {
    if (node.key == "resources" && (node["requests"] || node["limits"])) return true;
    if (node &&
        one_of(node.key, {"containers", "container", "image", "replicas", "instances", "podTemplate", "nodeSets"}))
        return true;
    return depth > 0 && std::ranges::any_of(node.children,
                                            [&](const yaml::Node& child) { return describes_pods(child, depth - 1); });
}

bool makes_pods(const yaml::Node& document) {
    const auto& kind = document["kind"].text;
    const auto& api_version = document["apiVersion"].text;
    if (deploys_from_elsewhere(document)) return false;
    if (one_of(kind, {"Pod", "ReplicaSet", "ReplicationController", "Kafka", "RabbitmqCluster", "Redis", "Dragonfly",
                      "Keycloak", "Prometheus", "Alertmanager", "Grafana", "OpenTelemetryCollector", "Naisjob"}))
        return true;
    // OpenShift's DeploymentConfig and Template, and other makers' autoscalers.
    const auto& spec = document["spec"];
    if (spec["template"]["spec"]["containers"] || describes_pods(document["objects"], deepest_pod_field) ||
        (spec["scaleTargetRef"] && spec["maxReplicas"]))
        return true;
    // These only speak of pods that something else makes.
    const bool only_refers =
        !api_version.contains('.') || api_version.contains(".k8s.io/") || api_version.contains("fluxcd.io/") ||
        api_version.contains("gatekeeper") ||
        Name(kind).ends_with({"policy", "monitor", "rule", "class", "secret", "config", "configuration",
                              "instrumentation", "topic", "dashboard", "constraints", "analysistemplate"});
    return !only_refers && describes_pods(spec, deepest_pod_field);
}

void unread_releases(const Subject& subject, Reporter& reporter) {
    const auto& reasons = subject.model.options.unfollowed;
    for (const auto* document : subject.model.inventory.passed_over()) {
        if (!deploys_from_elsewhere(*document)) continue;
        const auto object = as_object(*document);
        const auto reason = reasons.find(release_key(*document));
        reporter.add_shared(
            object,
            {.before = "What these deploy was not read, and is in no budget: ",
             .detail = reason != reasons.end() ? reason->second : "",
             .fix = "Pass --chart NAME=PATH with a copy of the chart or folder, or audit what it renders. For one that "
                    "does not matter here, give a reason in ignore.peakproof.dev/unread-release."});
    }
}

void unread_pods(const Subject& subject, Reporter& reporter) {
    for (const auto* document : subject.model.inventory.passed_over()) {
        if (!makes_pods(*document)) continue;
        reporter.add_shared(
            as_object(*document),
            {.before = "These make pods that the audit cannot read, and that are in no budget: ",
             .fix = "Audit the live namespace, where an operator's Deployments and StatefulSets are. For one that "
                    "uses no SQL database, give a reason in ignore.peakproof.dev/unread-pods."});
    }
}

void unread_files(const Subject& subject, Reporter& reporter) {
    const auto& files = subject.model.options.unread_files;
    if (files.empty()) return;
    reporter.add(
        nullptr, nullptr, {std::make_shared<const std::string>(files.front()), 1},
        fmt::format("Workloads seem to be written in a form that the audit does not read, in {}.", listed(files)),
        "Render them and audit the output, or name the other files instead of their folder.");
}

std::optional<Reference> what_hides_a_database(const Workload& workload) {
    for (const auto& container : workload.containers) {
        if (is_helper(container)) continue;
        if (!container.unread_env.empty()) return container.unread_env.front();
        if (!container.unread_files.empty()) return container.unread_files.front();
    }
    // These put settings into the pod from a store outside the cluster.
    for (const auto& annotation : workload.object->spec().at("template.metadata.annotations").items()) {
        if (annotation.key().starts_with("vault.hashicorp.com/agent-inject-secret"))
            return Reference{"Vault's", "agent"};
    }
    for (const auto& volume : workload.pod["volumes"].items()) {
        if (const auto store = volume.at("csi.volumeAttributes.secretProviderClass"); store.given())
            return Reference{"SecretProviderClass", store.text()};
    }
    return {};
}

void unread_environment(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        if (subject.uses_database[workload.index] || workload.facts.pool == 0 || workload.is_data_store() ||
            workload.max_replicas.value == 0)
            continue;
        const auto unread = what_hides_a_database(workload);
        if (!unread) continue;
        reporter.add_shared(
            workload, workload.containers.front().where,
            {.before = "Settings that the manifests do not show may name a database that no budget counts, in ",
             .detail = unread->title(),
             .fix = "Pass --pool WORKLOAD=N, with 0 if it uses none, or annotate it with peakproof.dev/pool."});
    }
}

bool runs_all_the_time(const Workload& workload) {
    return !workload.is("Job") && !workload.is("CronJob") && workload.max_replicas.value != 0 &&
           !std::ranges::all_of(workload.containers,
                                [](const Container& one) { return one.program().contains("exporter"); });
}

// A server in an application's own pod has no other client, and a replica's readers are often added later.
bool expects_clients(const Workload& workload) {
    const auto* server = workload.sql_server();
    if (server == nullptr || workload.max_replicas.value == 0 || workload.labels.contains("peakproof.dev/throwaway"))
        return false;
    const auto* mode = variable_ending(*server, {"replicationmode"});
    return (!workload.services.empty() || workload.containers.size() == 1) &&
           (mode == nullptr || mode->value != "slave");
}

void unknown_clients(const Subject& subject, Reporter& reporter) {
    const auto& model = subject.model;
    // A backup Job or an exporter does not account for a database, while an application beside it has none.
    const bool has_other_applications = std::ranges::any_of(model.workloads, [&](const Workload& workload) {
        return !subject.uses_database[workload.index] && may_be_client(workload);
    });
    std::set<std::string> used;
    for (const auto& budget : subject.budgets) {
        if (!budget.might_be.empty()) return;  // That question comes first.
        if (!has_other_applications || std::ranges::any_of(budget.rows, [&](const BudgetRow& row) {
                return runs_all_the_time(model.workloads[row.workload_index]);
            }))
            used.insert(budget.server);
    }
    for (const auto& object : model.inventory.all()) {
        const auto* workload = model.workload_of(&object);
        if (!is_operated_database(object) && (workload == nullptr || !expects_clients(*workload))) continue;
        if (used.contains(object.place())) continue;
        reporter.add_shared(
            object, {.before = "No workload here is known to use the database in ",
                     .after = ", so its connections are not counted. An image may have its address built in.",
                     .fix = "Name each client with --pool CLIENT=N, and with --database CLIENT=NAME if there are "
                            "several databases. If its clients are elsewhere, audit them with it."});
    }
}

void no_workloads(const Subject& subject, Reporter& reporter) {
    const auto& inventory = subject.model.inventory;
    if (!subject.model.workloads.empty() || reporter.has_questions()) return;
    const auto first = inventory.passed_over().empty() ? yaml::Location() : inventory.passed_over().front()->where;
    reporter.add(nullptr, nullptr, inventory.all().empty() ? first : inventory.all().front().root.where(),
                 "There is no workload of a kind that the audit reads.", "Point it at the workloads' manifests too.");
}

}  // namespace

bool may_be_client(const Workload& workload) {
    return workload.facts.pool != 0 && !workload.is_data_store() && !workload.containers.empty() &&
           runs_all_the_time(workload);
}

bool has_unread_pods(const Model& model) {
    return std::ranges::any_of(model.inventory.all(), is_operated_database) ||
           std::ranges::any_of(model.inventory.passed_over(),
                               [](const yaml::Node* one) { return deploys_from_elsewhere(*one) || makes_pods(*one); });
}

std::span<const Rule> unread_rules() {
    using enum Standing;
    static constexpr auto rules = std::to_array<Rule>({
        {"unread-release", Severity::warning, unread_releases, "What Flux or Argo CD deploys is not on disk.", doubt},
        {"unread-pods", Severity::warning, unread_pods, "An object of a kind that is not read makes pods.", doubt},
        {"unread-files", Severity::warning, unread_files, "A folder holds workloads in Jsonnet or a template language.",
         question},
        {"unread-environment", Severity::warning, unread_environment,
         "A Secret, a file or a template hides whether a workload uses a database.", question},
        {"unknown-clients", Severity::warning, unknown_clients, "A database server has no known client.", doubt},
        {"no-workloads", Severity::warning, no_workloads, "There is nothing to audit.", question},
    });
    return rules;
}

}  // namespace peakproof::audit
