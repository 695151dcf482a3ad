#include "harness/conductor/site.hpp"

#include <algorithm>

#include <fmt/format.h>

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

void require_allowed(const Scenario& scenario, const std::string& host) {
    if (std::ranges::contains(scenario.allow_hosts, host)) return;
    throw BadInput(fmt::format(
        "{} is outside the run's namespace. To load or fault it, list it under `allow_hosts` in the scenario.", host));
}

// A Service of type ExternalName, or with endpoints made by hand, makes an outside host look like a neighbour.
void require_allowed_alias(const Scenario& scenario, const std::set<std::string>& used, const json::value& service) {
    const auto name = text_at(service, "/metadata/name");
    const auto alias_of = text_at(service, "/spec/externalName");
    if (!used.contains(name)) return;
    if (!alias_of.empty()) return require_allowed(scenario, alias_of);
    if (texts_at(service, "/spec/selector").empty()) require_allowed(scenario, name);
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

void Site::require_allowed_hosts(const LoadedScenario& loaded, const std::string& name_space) const {
    auto hosts = hosts_of(loaded.scenario);
    hosts.insert_range(loaded.trigger_hosts);
    auto used = loaded.scenario.needs.gateways;
    for (const auto& host : hosts) used.insert(host.substr(0, host.find('.')));

    for (const auto& host : hosts) {
        if (service_named_by(host, name_space).empty()) require_allowed(loaded.scenario, host);
    }
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text == "Service") require_allowed_alias(loaded.scenario, used, yaml::to_json(object));
    }
    if (!cluster_) return;
    for (const auto& service : cluster_->list(kube::namespaced_path("v1", name_space, "services")).items)
        require_allowed_alias(loaded.scenario, used, service);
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

std::string Site::admit(const LoadedScenario& loaded) const {
    const auto& name_space = loaded.target.name_space;
    if (!is_lab()) admit_on_context(loaded, name_space);
    require_allowed_hosts(loaded, name_space);
    return name_space;
}

void Site::admit_on_context(const LoadedScenario& loaded, const std::string& name_space) const {
    const auto found = cluster_->find("/api/v1/namespaces/" + http::url_encode(name_space));
    if (!found) throw BadInput(fmt::format("the context {} has no namespace {}", options_.context, name_space));
    if (texts_at(*found, "/metadata/labels")[opt_in_label] != "allowed") {
        throw BadInput(
            fmt::format("the namespace {0} has not opted in to load and faults. To opt in:\n  kubectl --context {1} "
                        "label namespace {0} {2}=allowed",
                        name_space, options_.context, opt_in_label));
    }
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text == "Namespace") continue;
        const auto collection = cluster_->collection_path(object["apiVersion"].text, object["kind"].text, name_space);
        const auto what = fmt::format("{}: the {} {}", object.where.to_string(), object["kind"].text,
                                      object["metadata"]["name"].text);
        if (!collection.contains("/namespaces/"))
            throw BadInput(what + " is cluster-wide, and a run on your own cluster stays in its namespace");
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

void Site::open(const LoadedScenario& loaded, const Progress& progress) {
    if (!is_lab()) return;
    if (!lab_) {
        provider_ = provider_named(options_.provider);
        lab_ = obtain_cluster(provider_, loaded.scenario.cluster, progress);
        if (options_.keep) lab_->keep();
        cluster_.emplace(kube::read_kubeconfig(lab_->kubeconfig()));
        options_.image = lab_->provide_own_image();
    }
    std::set<std::string> names;
    for (const auto& manifest : loaded.manifests) {
        auto object = yaml::to_json(manifest);
        for_each_container(object, [&](const json::object& container) { names.insert(image_of(container)); });
    }
    auto sources = loaded.scenario.images;
    for (auto& [name, source] : sources) {
        if (source.program.contains('/') || lab::is_jar(source.program))
            source.program = fs::absolute(loaded.folder / source.program);
        if (!source.archive.empty()) source.archive = fs::absolute(loaded.folder / source.archive);
    }
    lab_->provide_images(names, sources);
}

std::string Site::image_of(const json::object& container) const {
    const auto image = text_at(container.at("image"), "");
    return options_.image_map.contains(image) ? options_.image_map.at(image) : image;
}

ClusterFacts Site::facts(const std::string& name_space) const {
    ClusterFacts facts{.kind = is_lab() ? std::string(name_of(provider_)) : "context",
                       .name = is_lab() ? lab_->name() : options_.context,
                       .version = text_at(cluster_->get("/version"), "/gitVersion"),
                       .name_space = name_space};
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
