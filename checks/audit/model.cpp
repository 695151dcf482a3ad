#include "checks/audit/model.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "manifests/names.hpp"
#include "manifests/routes.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

bool satisfies(const Workload& workload, const Field& expression) {
    const auto label = workload.labels.find(expression["key"].text());
    const auto& operation = expression["operator"].text();
    const auto is_value = [&](const Field& value) { return value.text() == label->second; };
    const bool found = label != workload.labels.end() &&
                       (operation.contains("Exist") || std::ranges::any_of(expression["values"].items(), is_value));
    return found != operation.contains("Not");
}

/// Finds the workloads that a selector matches without trying them all.
class LabelIndex {
public:
    explicit LabelIndex(std::deque<Workload>& workloads) {
        for (auto& workload : workloads) {
            const auto& name_space = workload.object->name_space;
            buckets_[name_space].push_back(&workload);
            for (const auto& [key, value] : workload.labels)
                buckets_[bucket(name_space, key, value)].push_back(&workload);
        }
    }

    std::vector<Workload*> matching(const std::string& name_space, const Field& labels, const Field& expressions) {
        const auto wanted = labels.items();
        const auto* fewest = &buckets_[name_space];
        for (const auto& label : wanted) {
            const auto& candidates = buckets_[bucket(name_space, label.key(), label.text())];
            if (candidates.size() < fewest->size()) fewest = &candidates;
        }
        auto found = *fewest;
        for (const auto& label : wanted) {
            std::erase_if(found, [&](const Workload* workload) {
                const auto own = workload->labels.find(label.key());
                return own == workload->labels.end() || own->second != label.text();
            });
        }
        for (const auto& expression : expressions.items())
            std::erase_if(found, [&](const Workload* workload) { return !satisfies(*workload, expression); });
        return found;
    }

private:
    static std::string bucket(const std::string& name_space, const std::string& key, const std::string& value) {
        return name_space + " " + key + "=" + value;
    }

    std::map<std::string, std::vector<Workload*>> buckets_;
};

WorkloadFacts annotated_facts(const Object& object) {
    return {.pool = object.annotation("pool").count_or({}),
            .processes = object.annotation("processes").count_or({}),
            .replicas = object.annotation("replicas").count_or({}),
            .library = object.annotation("library").text(),
            .database = object.annotation("database").text(),
            .user = object.annotation("user").text()};
}

void overlay(WorkloadFacts& facts, const WorkloadFacts& over) {
    if (over.pool) facts.pool = over.pool;
    if (over.processes) facts.processes = over.processes;
    if (over.replicas) facts.replicas = over.replicas;
    if (!over.library.empty()) facts.library = over.library;
    if (!over.database.empty()) facts.database = over.database;
    if (!over.user.empty()) facts.user = over.user;
}

std::map<std::string, Count> read_partitions(const Inventory& inventory) {
    std::map<std::string, Count> partitions;
    // Strimzi leaves an unstated number to the broker.
    for (const auto* topic : inventory.of_kind("KafkaTopic"))
        partitions[topic->spec()["topicName"].text_or(topic->name)] = topic->spec()["partitions"].count_or({});
    for (const auto* topic : inventory.of_kind("Topic"))
        partitions[topic->name_space + "." + topic->name] = topic->spec().at("config.partitions").count_or({});
    return partitions;
}

}  // namespace

Model::Model(const std::vector<yaml::Node>& documents, Options given)
    : options(std::move(given)), inventory(documents, options.name_space), partitions(read_partitions(inventory)) {
    knows_namespace = !options.name_space.empty();
    for (const auto& object : inventory.all()) {
        knows_namespace |= object.root.at("metadata.namespace").given();
        if (auto workload = read_workload(object, inventory)) {
            workload->index = workloads.size();
            by_object_[&object] = &workloads.emplace_back(std::move(*workload));
        }
        if (auto scaler = read_autoscaler(object)) autoscalers.push_back(std::move(*scaler));
    }
    std::map<std::string, std::set<std::string>> namespaces;
    for (const auto& workload : workloads) namespaces[workload.name()].insert(workload.object->name_space);
    for (auto& workload : workloads) workload.has_namesake = namespaces[workload.name()].size() > 1;
    for (const auto& [topic, count] : options.partitions) partitions[topic] = count;
    attach_autoscalers();
    attach_selectors();
    attach_routes(documents);
    apply_facts();
}

const Workload* Model::referred_to(const Field& reference, const std::string& name_space) const {
    const auto kind = reference["kind"].given() ? reference["kind"].text() : "Deployment";
    const auto* object = inventory.find(kind, name_space, reference["name"].text());
    if (object == nullptr && kind == "Deployment")  // nais makes a Deployment of the same name.
        object = inventory.find("Application", name_space, reference["name"].text());
    return workload_of(object);
}

const Workload* Model::workload_of(const Object* object) const {
    const auto found = by_object_.find(object);
    return found != by_object_.end() ? found->second : nullptr;
}

const Object* Model::service_at(const std::string& host, const std::string& name_space) const {
    auto labels = pieces(host, ".");
    const auto suffix = std::ranges::find(labels, "svc");
    const bool is_qualified = suffix != labels.end();
    labels.erase(suffix, labels.end());
    if (labels.empty() || labels.size() > 3) return nullptr;
    const auto service = [&](const std::string& in, const std::string& name) {
        return inventory.find("Service", in, name);
    };
    if (labels.size() == 1) return service(name_space, labels[0]);
    const auto& name = labels[labels.size() - 2];
    if (const auto* found = service(labels.back(), name)) return found;
    if (const auto* own = service(name_space, name);
        own != nullptr && !knows_namespace && (is_qualified || labels.size() == 2))
        return own;
    return labels.size() == 2 && !is_qualified ? service(name_space, labels[1]) : nullptr;
}

Product Model::product_behind(const std::string& host, const std::string& name_space) const {
    const auto* service = service_at(host, name_space);
    if (service == nullptr) return Product::none;
    for (const auto* workload : selected.at(service)) {
        if (workload->is_data_store() || workload->product() == Product::pgbouncer) return workload->product();
    }
    const auto ports = service->spec()["ports"].items();
    return ports.size() == 1 && selected.at(service).empty() ? product_at({.port = ports[0]["port"].text()})
                                                             : Product::none;
}

void Model::attach_autoscalers() {
    for (auto& scaler : autoscalers) {
        const bool is_own = by_object_.contains(scaler.object);
        scaler.workload = is_own ? by_object_[scaler.object] : referred_to(scaler.target, scaler.object->name_space);
        if (scaler.workload == nullptr) continue;
        auto& workload = workloads[scaler.workload->index];
        const bool is_first = workload.autoscalers.empty();
        workload.autoscalers.push_back(&scaler);
        if (is_own && is_first) continue;
        workload.min_replicas = is_first ? scaler.min : std::min(workload.min_replicas, scaler.min);
        if (!is_first && larger(workload.max_replicas.value, scaler.max) == workload.max_replicas.value) continue;
        const auto spec = scaler.object->spec();
        const auto max = scaler.object->kind == "ScaledObject" ? spec["maxReplicaCount"] : spec["maxReplicas"];
        workload.max_replicas = figure_of(is_own ? spec.at("replicas.max") : max, scaler.max,
                                          fmt::format("the maximum of {}", scaler.object->title()));
    }
}

void Model::attach_selectors() {
    LabelIndex index(workloads);
    for (const auto& object : inventory.all()) {
        const bool is_service = object.kind == "Service";
        if (!is_service && object.kind != "PodDisruptionBudget") continue;
        const auto selector = object.spec()["selector"];
        auto& matches = selected[&object];
        if (!selector.given() || selector.unknown() || (is_service && selector.items().empty())) continue;
        const auto found =
            is_service ? index.matching(object.name_space, selector, {})
                       : index.matching(object.name_space, selector["matchLabels"], selector["matchExpressions"]);
        for (auto* workload : found) {
            (is_service ? workload->services : workload->disruption_budgets).push_back(&object);
            matches.push_back(workload);
        }
    }
    for (auto& workload : workloads) {
        // Argo Rollouts narrows the selector that it shows to an autoscaler.
        if (workload.autoscalers.empty() || (!workload.is("Deployment") && !workload.is("StatefulSet"))) continue;
        const auto selector = workload.object->spec()["selector"];
        const auto labels = selector["matchLabels"].items();
        if (labels.empty() || selector["matchLabels"].unknown() || std::ranges::any_of(labels, &Field::unknown))
            continue;
        for (const auto* other :
             index.matching(workload.object->name_space, selector["matchLabels"], selector["matchExpressions"])) {
            if (other != &workload && other->max_replicas.value != 0) workload.also_selects.push_back(other);
        }
    }
}

void Model::attach_routes(const std::vector<yaml::Node>& documents) {
    std::set<std::pair<std::string, std::string>> routed;  // The namespace is empty where none is stated.
    for (const auto& rule : read_routes(documents)) {
        for (const auto& backend : rule.backends) routed.emplace(backend.name_space, backend.service);
    }
    for (auto& workload : workloads) {
        workload.is_routed_to = std::ranges::any_of(workload.services, [&](const Object* service) {
            return routed.contains({service->name_space, service->name}) || routed.contains({"", service->name});
        });
    }
}

void Model::apply_facts() {
    std::set<std::string> names;
    for (auto& workload : workloads) {
        workload.facts = annotated_facts(*workload.object);
        for (const auto& name : {workload.name(), workload.object->name_space + "/" + workload.name()}) {
            names.insert(name);
            if (const auto given = options.workloads.find(name); given != options.workloads.end())
                overlay(workload.facts, given->second);
        }
        if (workload.facts.processes == 0)
            throw BadInput(fmt::format("{} cannot have 0 processes; if it uses no database, give it a pool of 0",
                                       workload.name()));
        if (workload.is("DaemonSet") && !workload.facts.replicas) workload.facts.replicas = options.nodes;
        if (const auto annotation = workload.object->annotation("replicas"); annotation.unknown())
            workload.max_replicas = figure_of(annotation, {}, annotation.key());
        if (!workload.facts.replicas) continue;
        workload.max_replicas = {workload.facts.replicas, Origin::given, "", workload.max_replicas.where};
        if (workload.autoscalers.empty()) workload.min_replicas = workload.facts.replicas;
    }
    for (const auto& [name, facts] : options.workloads) {
        if (names.contains(name)) continue;
        std::vector<std::string> known;
        known.reserve(workloads.size());
        for (const auto& workload : workloads) known.push_back(workload.name());
        throw BadInput(fmt::format("there is no workload named '{}'; {}", name, suggest(name, known)));
    }
}

}  // namespace peakproof::audit
