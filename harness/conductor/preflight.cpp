#include "harness/conductor/preflight.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "harness/conductor/front_door.hpp"
#include "harness/conductor/outside_settings.hpp"
#include "harness/conductor/own_manifests.hpp"
#include "harness/conductor/prediction.hpp"
#include "model/scenario/addresses.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using ObjectsByName = std::map<std::string, json::value>;

/// The objects of these kinds that the run will meet: its own, and on the user's cluster those already there.
ObjectsByName objects_of(const std::vector<std::string>& kinds, const char* api_version, const LoadedScenario& loaded,
                         const Site& site) {
    ObjectsByName objects;
    for (const auto& kind : kinds) {
        for (const auto& manifest : loaded.manifests) {
            if (manifest["kind"].text == kind)
                objects[name_in_run(loaded.scenario, manifest)] = yaml::to_json(manifest);
        }
        if (site.is_lab()) continue;
        for (const auto& name_space : loaded.namespaces()) {
            for (const auto& object :
                 site.cluster().list(site.cluster().collection_path(api_version, kind, name_space)).items)
                objects[name_in_run(loaded.scenario, name_space, text_at(object, "/metadata/name"))] = object;
        }
    }
    return objects;
}

const json::value& named(const ObjectsByName& objects, std::string_view what, const std::string& name) {
    if (objects.contains(name)) return objects.at(name);
    throw BadInput(fmt::format("there is no {} '{}'; {}", what, name,
                               suggest(name, std::views::keys(objects) | std::ranges::to<std::vector>())));
}

void warn_of_gitops(const json::value& object, std::string_view what, Preflight& preflight) {
    auto marks = texts_at(object, "/metadata/labels");
    marks.merge(texts_at(object, "/metadata/annotations"));
    // Argo CD 2 marks its objects with a label that Helm charts use too, but it shows among the field managers.
    for (const auto& entry : array_at(object, "/metadata/managedFields")) marks[text_at(entry, "/manager")];
    for (const auto& [prefix, manager, tool] : {std::tuple{"argocd.argoproj.io/", "argocd-controller", "Argo CD"},
                                                {"toolkit.fluxcd.io/", "kustomize-controller", "Flux"}}) {
        const auto theirs = [&](const std::string& key) { return key.contains(prefix) || key == manager; };
        if (std::ranges::none_of(std::views::keys(marks), theirs)) continue;
        preflight.warnings.push_back(fmt::format(
            "{} manages the {} {}. If it puts it back in mid-fault, the run is INCONCLUSIVE; pause its sync first.",
            tool, what, text_at(object, "/metadata/name")));
    }
}

std::string creation(const json::value& object) {
    return fmt::format("create {} {}", text_at(object, "/kind"), text_at(object, "/metadata/name"));
}

void list_own_objects(const LoadedScenario& loaded, const RunIdentity& run, Preflight& preflight) {
    std::vector objects{journal_manifest(run), lease_manifest(run), secret_manifest(run, "", loaded.scenario)};
    objects.append_range(guardian_manifests(run, loaded.scenario.needs.nodes));
    objects.append_range(agent_manifests(run, loaded.scenario));
    std::ranges::transform(objects, std::back_inserter(preflight.changes), creation);
    for (const auto& other : loaded.scenario.other_namespaces) {
        objects = {journal_manifest(run), lease_manifest(run), secret_manifest(run, "", loaded.scenario, other)};
        objects.append_range(guardian_manifests(run, false));
        const auto is_there = [&](const Needs::Pair& sampled) { return locate(sampled.first).name_space == other; };
        if (std::ranges::any_of(loaded.scenario.needs.sampled_services, is_there))
            objects.append_range(agent_rights_elsewhere(run, ""));
        for (const auto& object : objects) preflight.changes.push_back(creation(object) + " in " + other);
    }
    for (const auto& manifest : loaded.manifests)
        preflight.changes.push_back(
            fmt::format("create {} {}", manifest["kind"].text, name_in_run(loaded.scenario, manifest)));
}

void list_loads(const LoadedScenario& loaded, const Site& site, Preflight& preflight) {
    const auto routing = plan_front_door(loaded, site);
    for (const auto& [name, load] : loaded.scenario.load) {
        auto place = load.http ? address_of(*load.http).host : "the topic " + load.kafka->topic;
        if (const auto found = routing.loads.find(name); found != routing.loads.end()) {
            const auto& routed = found->second.routed;
            place += fmt::format(", {} the {} {}", routed.bypassed.empty() ? "through" : "round", routed.route.kind,
                                 routed.route.name);
        }
        preflight.changes.push_back(fmt::format("send the load {} to {}", name, place));
    }
}

void check_new_nodes(const LoadedScenario& loaded, const Site& site, Preflight& preflight) {
    if (!loaded.scenario.cluster.new_nodes) return;
    if (!site.is_lab()) {
        preflight.warnings.emplace_back(
            "`new_nodes` is for a lab cluster. Here pods wait for your own nodes, if at all.");
    } else if (loaded.scenario.deploy.empty()) {
        throw BadInput(loaded.resolved["cluster"]["new_nodes"].where.to_string() +
                       ": new_nodes holds back only the workloads of `deploy`, and there are none");
    }
}

}  // namespace

std::string namespaces_in_words(const LoadedScenario& loaded) {
    return fmt::format("the namespace{} {}", loaded.scenario.other_namespaces.empty() ? "" : "s",
                       fmt::join(loaded.namespaces(), ", "));
}

Preflight check_before_run(const LoadedScenario& loaded, const Site& site) {
    const auto& scenario = loaded.scenario;
    const RunIdentity run{.id = "RUN", .pods = scenario.own_pods};
    Preflight preflight;
    if (!site.is_lab() && !loaded.manifests.empty()) {
        std::map<std::string, PresentSettings> present;
        for (const auto& name_space : loaded.namespaces())
            present[name_space] = read_present_settings(site.cluster(), loaded.manifests_in(name_space), name_space);
        refuse_outside_settings(loaded, present);
        for (const auto& settings : std::views::values(present))
            refuse_unseen_settings(settings, site.options().trusted);
        refuse_public_routes(loaded);
    }
    list_own_objects(loaded, run, preflight);

    // A kept lab cluster may hold what the scenario attaches to, but has not been reached yet.
    if (!site.is_lab() || !scenario.deploy.empty()) {
        const auto workloads = objects_of({"Deployment", "StatefulSet", "DaemonSet"}, "apps/v1", loaded, site);
        for (const auto& workload : loaded.workloads_named)
            warn_of_gitops(named(workloads, "workload", workload), "workload", preflight);
        const auto services = objects_of({"Service"}, "v1", loaded, site);
        for (const auto& [number, name] : std::views::enumerate(scenario.needs.gateways)) {
            const auto& service = named(services, "Service", name);
            warn_of_gitops(service, "Service", preflight);
            const auto plan = plan_gateway(run, service, name, static_cast<std::size_t>(number));
            if (scenario.needs.counted_calls.contains(name) && !plan.sees_requests)
                throw BadInput(fmt::format(
                    "a check counts the calls to the Service {}, but not all its ports carry plain HTTP", name));
            std::ranges::transform(plan.manifests, std::back_inserter(preflight.changes), creation);
            preflight.changes.push_back(
                fmt::format("point the Service {} at peakproof's gateway, for the whole run", name));
        }
    }
    list_loads(loaded, site, preflight);
    check_new_nodes(loaded, site, preflight);
    for (const auto& fault : scenario.faults) preflight.changes.push_back(fault.part->change());
    add_prediction(loaded, site, preflight);
    return preflight;
}

}  // namespace peakproof
