#include "harness/conductor/site.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "harness/conductor/front_door.hpp"
#include "harness/scenario/deployment.hpp"
#include "harness/scenario/hosts.hpp"
#include "harness/scenario/translation.hpp"
#include "harness/undo/journal.hpp"
#include "kind-cluster/images/recipes.hpp"
#include "model/scenario/addresses.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

void require_allowed(const LoadedScenario& loaded, const std::string& host) {
    if (std::ranges::contains(loaded.scenario.allow_hosts, host)) return;
    std::set<std::string> routed;
    for (const auto& rule : manifest::read_routes(loaded.manifests)) routed.insert(rule.host);
    routed.erase("");
    routed.erase(host);
    throw BadInput(fmt::format(
        "{} is outside the run's namespace. To load or fault it, list it under `allow_hosts` in the "
        "scenario. For a Service, list its namespace under `other_namespaces`.{}",
        host, routed.empty() ? "" : fmt::format(" The manifests' routes serve {}.", fmt::join(routed, ", "))));
}

// A Service of type ExternalName, or with endpoints made by hand, makes an outside host look like a neighbour.
// Returns the run's Service that it leads on to, if it does.
std::string require_allowed_alias(const LoadedScenario& loaded, const std::string& name, const json::value& service) {
    const auto alias_of = text_at(service, "/spec/externalName");
    if (alias_of.empty() && texts_at(service, "/spec/selector").empty()) require_allowed(loaded, host_of_service(name));
    if (alias_of.empty()) return {};
    auto next = alias_of.contains(".svc") ? loaded.service_at(alias_of) : "";
    if (next.empty()) require_allowed(loaded, alias_of);
    return next;
}

// What the last run deployed is deleted in the background, once its journal has gone.
bool stays(const kube::Client& cluster, const std::string& path, const std::string& name_space) {
    const auto object = cluster.find(path);
    if (!object) return false;
    const bool leaving =
        text_at(*object, "/metadata/ownerReferences/0/name") == journal_name && !Journal(cluster, name_space).exists();
    return !leaving || !wait_for([&] { return !cluster.find(path); }, 2min, interruption(), 250ms);
}

// A group whose server is down is passed over, as Helm does.
ClusterApis apis_of(const kube::Client& cluster) {
    ClusterApis found{.version = text_at(cluster.get("/version"), "/gitVersion")};
    std::vector<std::string> paths{"/api/v1"};
    for (const auto groups = cluster.get("/apis"); const auto& group : array_at(groups, "/groups")) {
        for (const auto& version : array_at(group, "/versions"))
            paths.push_back("/apis/" + text_at(version, "/groupVersion"));
    }
    for (const auto& path : paths) {
        const auto answer = cluster.send({.url = path});
        if (!answer.ok()) continue;
        const auto listing = json::parse(answer.body);
        const auto api_version = found.apis.emplace_back(text_at(listing, "/groupVersion"));
        for (const auto& resource : array_at(listing, "/resources"))
            found.apis.push_back(api_version + "/" + text_at(resource, "/kind"));
    }
    return found;
}

}  // namespace

void Site::require_allowed_hosts(const LoadedScenario& loaded) const {
    auto unrouted = loaded.scenario;
    const auto routing = plan_front_door(loaded, *this);
    std::erase_if(unrouted.load, [&](const auto& load) { return routing.keeps_inside(load.first); });
    auto hosts = hosts_of(unrouted);
    hosts.insert_range(loaded.trigger_hosts);
    std::vector used(std::from_range, loaded.scenario.needs.gateways);
    for (const auto& host : hosts) {
        if (used.emplace_back(loaded.service_at(host)).empty()) require_allowed(loaded, host);
    }

    std::multimap<std::string, json::value> services;
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text == "Service")
            services.emplace(name_in_run(loaded.scenario, object), yaml::to_json(object));
    }
    for (const auto& name_space : cluster_ ? loaded.namespaces() : std::vector<std::string>()) {
        for (auto& service : cluster_->list(kube::namespaced_path("v1", name_space, "services")).items)
            services.emplace(name_in_run(loaded.scenario, name_space, text_at(service, "/metadata/name")), service);
    }
    for (const auto& name : used) {
        for (const auto& other : loaded.scenario.other_namespaces) {
            if (!services.contains(name) && services.contains(name_in_run(loaded.scenario, other, name)) &&
                !name.empty())
                throw BadInput(
                    fmt::format("the run's own namespace has no Service {0}; did you mean {0}.{1}?", name, other));
        }
    }
    while (!used.empty()) {
        const auto name = std::move(used.back());
        used.pop_back();
        while (const auto service = services.extract(name))
            used.push_back(require_allowed_alias(loaded, name, service.mapped()));
    }
}

void for_each_container(json::value& object, const std::function<void(json::object&)>& visit) {
    auto* members = object.if_object();
    if (members == nullptr) return;
    for (auto& member : *members) {
        if ((member.key() != "containers" && member.key() != "initContainers") || !member.value().is_array()) {
            for_each_container(member.value(), visit);
            continue;
        }
        for (auto& container : member.value().get_array()) {
            if (value_at(container, "/image").is_string()) visit(container.get_object());
        }
    }
}

Site::Site(SiteOptions options) : options_(std::move(options)) {
    if (!is_lab()) cluster_.emplace(kube::read_kubeconfig(std::nullopt, options_.context));
}

Destination Site::destination() const {
    if (is_lab()) return {options_.name_space, "rehearsal-" + random_hex(6), lab_apis};
    return {options_.name_space, cluster_->default_namespace(), [cluster = *cluster_] { return apis_of(cluster); }};
}

void Site::translate(LoadedScenario& loaded) const {
    // They are cluster-wide, and Helm too passes over those that a cluster has.
    if (!is_lab()) std::erase_if(loaded.manifests, is_chart_definition);
    const auto serves = [&](const std::string& api_version) {
        return !is_lab() && cluster_->find("/apis/" + api_version).has_value();
    };
    translate_manifests(loaded, serves, is_lab());
}

void Site::admit(const LoadedScenario& loaded) const {
    if (!is_lab()) admit_on_context(loaded);
    require_allowed_hosts(loaded);
}

void Site::require_opt_in(const std::string& name_space) const {
    const auto found = cluster_->find("/api/v1/namespaces/" + http::url_encode(name_space));
    if (!found) throw BadInput(fmt::format("the context {} has no namespace {}", options_.context, name_space));
    if (texts_at(*found, "/metadata/labels")[opt_in_label] != "allowed") {
        throw BadInput(
            fmt::format("the namespace {0} has not opted in to load and faults. To opt in:\n  kubectl --context {1} "
                        "label namespace {0} {2}=allowed",
                        name_space, options_.context, opt_in_label));
    }
}

void Site::admit_on_context(const LoadedScenario& loaded) const {
    for (const auto& name_space : loaded.namespaces()) require_opt_in(name_space);
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text == "Namespace") continue;
        const auto name_space = loaded.namespace_of(object);
        const auto collection = cluster_->collection_path(object["apiVersion"].text, object["kind"].text, name_space);
        const auto what = fmt::format("{}: the {} {}", object.where.to_string(), object["kind"].text,
                                      object["metadata"]["name"].text);
        if (!collection.contains("/namespaces/"))
            throw BadInput(what + " is cluster-wide, and a run on your own cluster stays in its namespaces");
        if (stays(*cluster_, collection + "/" + http::url_encode(object["metadata"]["name"].text), name_space)) {
            throw BadInput(
                what +
                " already exists, and a run replaces nothing. Leave it out of `deploy` to rehearse what is there.");
        }
    }
    if (options_.image.empty()) {
        throw BadInput(
            "--context needs --image: peakproof's own image, where the cluster can pull it. `peakproof image` exports "
            "it.");
    }
}

WantedImages Site::images_of(const LoadedScenario& loaded) const {
    WantedImages images{.sources = loaded.scenario.images};
    for (const auto& manifest : loaded.manifests) {
        auto object = yaml::to_json(manifest);
        for_each_container(object, [&](const json::object& container) { images.names.insert(image_of(container)); });
    }
    for (auto& [name, source] : images.sources) {
        if (source.program.contains('/') || lab::is_jar(source.program))
            source.program = fs::absolute(loaded.folder / source.program);
        if (!source.archive.empty()) source.archive = fs::absolute(loaded.folder / source.archive);
    }
    return images;
}

void Site::open(const LoadedScenario& loaded, const Progress& progress) {
    if (!is_lab()) return;
    const auto images = images_of(loaded);
    if (lab_) return lab_->provide_images(images.names, images.sources);
    provider_ = provider_named(options_.provider);
    lab_ = obtain_cluster(provider_, loaded.scenario.cluster, progress, images);
    if (options_.keep) lab_->keep();
    cluster_.emplace(kube::read_kubeconfig(lab_->kubeconfig()));
    options_.image = lab_->provide_own_image();
    lab_->await_images();
}

std::string Site::image_of(const json::object& container) const {
    const auto image = text_at(container.at("image"), "");
    return options_.image_map.contains(image) ? options_.image_map.at(image) : image;
}

ClusterFacts Site::facts(const LoadedScenario& loaded) const {
    ClusterFacts facts{.kind = is_lab() ? std::string(name_of(provider_)) : "context",
                       .name = is_lab() ? lab_->name() : options_.context,
                       .version = text_at(cluster_->get("/version"), "/gitVersion"),
                       .name_space = loaded.target.name_space,
                       .other_namespaces = loaded.scenario.other_namespaces};
    if (is_lab()) facts.differences = lab_->differences();
    // A Role cannot grant this, and the count is only for the report.
    if (const auto nodes = cluster_->send({.url = "/api/v1/nodes"}); nodes.ok())
        facts.nodes = std::ssize(array_at(json::parse(nodes.body), "/items"));
    return facts;
}

std::optional<fs::path> Site::kept_kubeconfig() const {
    return lab_ && options_.keep ? std::optional(lab_->kubeconfig()) : std::nullopt;
}

}  // namespace peakproof
