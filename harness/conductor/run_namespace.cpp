#include "harness/conductor/run_namespace.hpp"

#include <fmt/format.h>

#include "harness/scenario/deployment.hpp"
#include "manifests/install_plan.hpp"
#include "model/scenario/objects.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

const yaml::Node* find_manifest(const LoadedScenario& loaded, std::string_view kind, std::string_view name) {
    const auto found = std::ranges::find_if(loaded.manifests, [&](const auto& each) {
        return each["kind"].text == kind && each["metadata"]["name"].text == name;
    });
    return found != loaded.manifests.end() ? &*found : nullptr;
}

}  // namespace

RunNamespace::RunNamespace(const Site& site, std::string name_space) : site_(site), name_space_(std::move(name_space)) {
    const auto& cluster = site_.cluster();
    const auto path = "/api/v1/namespaces/" + name_space_;
    if (!site_.is_lab()) return;
    const auto phase = [&] { return text_at(cluster.find(path).value_or(nullptr), "/status/phase"); };
    if (!wait_for([&] { return phase() != "Terminating"; }, 3min))
        throw std::runtime_error(fmt::format("the namespace {} is stuck in deletion", name_space_));
    if (!phase().empty()) return;
    cluster.create("/api/v1/namespaces",
                   {{"metadata", {{"name", name_space_}, {"labels", json::object{{opt_in_label, "allowed"}}}}}});
    created_ = true;
}

RunNamespace::~RunNamespace() {
    try {
        // An undo that is still owed needs its journal and its guardian.
        if (!created_ || site_.options().keep || !Journal(site_.cluster(), name_space_).entries().empty()) return;
        site_.cluster().remove("/api/v1/namespaces/" + name_space_);
    } catch (const std::exception& error) {
        fmt::println(stderr, "The namespace {} is left behind: {}", name_space_, error.what());
    }
}

void RunNamespace::fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue) const {
    peakproof::fill_secrets(loaded, catalogue, [&](const std::string& reference) {
        const auto parts = split(reference, '/');
        if (parts.size() != 2) throw BadInput("a Secret is named as ${secret:NAME/KEY}");
        const auto* own = find_manifest(loaded, "Secret", parts[0]);
        const auto secret =
            own != nullptr
                ? yaml::to_json(*own)
                : site_.cluster()
                      .find(kube::namespaced_path("v1", name_space_, "secrets/" + http::url_encode(parts[0])))
                      .value_or(nullptr);
        if (const auto plain = texts_at(secret, "/stringData"); plain.contains(parts[1])) return plain.at(parts[1]);
        if (const auto encoded = texts_at(secret, "/data"); encoded.contains(parts[1]))
            return from_base64(encoded.at(parts[1]));
        throw BadInput(
            fmt::format("the namespace {} has no Secret {} with the key {}", name_space_, parts[0], parts[1]));
    });
    site_.require_allowed_hosts(loaded, name_space_);
}

void RunNamespace::deploy(const LoadedScenario& loaded, const RunIdentity& run, OwnPods& own_pods, Rest& rest) const {
    if (site_.is_lab()) tell_metrics_pod(loaded.scenario);
    std::map<std::string, bool> had_clients;
    for (const auto& service : loaded.scenario.needs.gateways) {
        had_clients[service] =
            site_.cluster()
                .find(kube::namespaced_path("v1", name_space_, "services/" + http::url_encode(service)))
                .has_value();
    }
    for (const auto& note : loaded.notes) rest.say(note);
    std::set<const yaml::Node*> applied;
    for (const auto& step : plan_install(loaded.manifests, loaded.scenario)) {
        if (std::ranges::any_of(step.objects, [](const yaml::Node* object) { return runs_to_an_end(*object); }))
            rest.await_routes();
        for (const auto* object : step.objects) {
            // One from an earlier run on a kept cluster, or from before the release, would not run again.
            if (const bool again = !applied.insert(object).second; runs_to_an_end(*object) && (again || site_.is_lab()))
                remove(*object);
            apply(*object, run);
        }
        for (const auto& [service, clients_were_first] : std::exchange(had_clients, {}))
            own_pods.add_gateway(service, clients_were_first);
        rest.await_step(step);
    }
}

void RunNamespace::admit_node_faults() const {
    if (site_.is_lab()) {
        for (const auto& manifest : node_account_manifests(name_space_)) site_.cluster().apply(manifest, name_space_);
    } else if (!site_.cluster().send({.url = "/api/v1/nodes?limit=1"}).ok()) {
        throw BadInput("a fault on nodes needs the rights in deploy/node-role.yaml");
    }
}

std::string RunNamespace::collection_of(const yaml::Node& manifest) const {
    return site_.cluster().collection_path(manifest["apiVersion"].text, manifest["kind"].text, name_space_);
}

void RunNamespace::remove(const yaml::Node& manifest) const {
    const auto path = collection_of(manifest) + "/" + http::url_encode(manifest["metadata"]["name"].text);
    site_.cluster().remove(path, {{"propagationPolicy", "Foreground"}});
    if (!wait_for([&] { return !site_.cluster().find(path); }, 2min))
        throw std::runtime_error(fmt::format("the earlier {} is stuck in deletion", kind_and_name(manifest)));
}

void RunNamespace::send(const yaml::Node& manifest, const json::value& object) const {
    const auto& cluster = site_.cluster();
    try {
        cluster.apply(object, name_space_);
    } catch (const kube::ApiError& error) {
        // Charts often set a variable twice. Creating an object allows that, and applying it does not.
        if (!std::string_view(error.what()).contains("duplicate entries for key")) throw;
        if (site_.is_lab()) remove(manifest);
        cluster.create(collection_of(manifest) + "?fieldManager=peakproof&fieldValidation=Strict", object);
    }
    if (manifest["kind"].text != "CustomResourceDefinition") return;
    const auto& spec = manifest["spec"];
    const auto served = [&](const yaml::Node& version) {
        const auto kinds =
            cluster.find(fmt::format("/apis/{}/{}", spec["group"].text, version["name"].text)).value_or(nullptr);
        return std::ranges::contains(array_at(kinds, "/resources"), spec["names"]["kind"].text,
                                     [](const json::value& resource) { return text_at(resource, "/kind"); });
    };
    wait_for([&] { return std::ranges::any_of(spec["versions"].children, served); }, 10s);
}

void RunNamespace::apply(const yaml::Node& manifest, const RunIdentity& run) const {
    auto object = yaml::to_json(manifest);
    object.at("metadata").as_object().erase("namespace");
    // The run must see how a Job ended.
    if (manifest["kind"].text == "Job" && runs_to_an_end(manifest))
        object.at("spec").as_object().erase("ttlSecondsAfterFinished");
    // On the user's cluster, what the run deploys goes with its journal, even if the CLI is killed.
    if (!site_.is_lab() && !site_.options().keep) object.set_at_pointer("/metadata/ownerReferences", run.owner());
    for_each_container(object, [&](json::object& container) {
        container["image"] = site_.image_of(container);
        // A lab's nodes are given their images beforehand, and may have no way to a registry.
        if (site_.is_lab()) container["imagePullPolicy"] = "IfNotPresent";
    });
    try {
        send(manifest, object);
    } catch (const kube::ApiError& error) {
        const bool their_mistake = error.status == 400 || error.status == 404 || error.status == 422 ||
                                   std::string_view(error.what()).contains("typed patch");
        if (!their_mistake) throw;
        const auto advice =
            error.status == 404
                ? fmt::format(". To leave it out, add the patch {{object: {}, remove: true}}.", kind_and_name(manifest))
                : "";
        throw BadInput(fmt::format("{}: {}{}", manifest.where.to_string(), error.what(), advice));
    }
}

void RunNamespace::tell_metrics_pod(const Scenario& scenario) const {
    if (!scenario.kafka) return;
    const json::object annotations{{"peakproof.dev/kafka-brokers", scenario.kafka->brokers}};
    site_.cluster().patch("/api/v1/namespaces/" + name_space_, kube::Patch::merge,
                          {{"metadata", {{"annotations", annotations}}}});
}

}  // namespace peakproof
