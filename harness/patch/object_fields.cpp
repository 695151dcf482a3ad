#include "harness/patch/object_fields.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "harness/patch/declined.hpp"
#include "harness/patch/nais_spelling.hpp"
#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

Path key_of(const audit::Object& object) {
    return {object.root.key()};
}

// A value that was in quotes stays in them, unless it has to be a number.
void put_field(Node& all, Path path, Steps rest, Node value) {
    for (const auto& step : rest) {
        const auto text = text_of(step);
        const auto index = manifest::whole_number(text);
        if (!std::holds_alternative<std::string>(step) || node_at(all, path).kind != Node::Kind::sequence) {
            path.push_back(step);
        } else {
            path.push_back(index ? Step(static_cast<std::size_t>(*index)) : Step(Item{text}));
        }
    }
    if (const auto& old = node_at(all, path); old.kind == Node::Kind::scalar && value.kind == Node::Kind::scalar)
        value.quoted |= old.quoted && std::ranges::contains(path, Step("resources"));
    put(all, path, std::move(value));
}

void set_in_autoscaler(Node& all, const audit::Autoscaler& scaler, Steps path, const Node& value) {
    const auto& object = *scaler.object;
    if (object.kind == "Application")
        return put(all, key_of(object), with_autoscaler_field(object.root.node(), path, value));
    const auto spec = joined(key_of(object), Path{"spec"});
    if (object.kind != "ScaledObject") return put_field(all, spec, path, value);
    const auto first = text_of(path.front());
    if (first == "behavior")
        return put_field(all, joined(spec, keys_of("advanced.horizontalPodAutoscalerConfig")), path, value);
    if (first == "maxReplicas") return put_field(all, spec, Path{"maxReplicaCount"}, value);
    if (first == "metrics") throw Declined("A ScaledObject has triggers in the place of metrics.");
    if (first != "minReplicas") return put_field(all, spec, path, value);
    if (!object.spec()["idleReplicaCount"].given()) return put_field(all, spec, Path{"minReplicaCount"}, value);
    // KEDA takes no idle count but 0.
    if (value.text == "0") return;
    put_field(all, spec, Path{"idleReplicaCount"}, {});
    if (!manifest::exceeds(object.spec()["minReplicaCount"].count_or(0), manifest::whole_number(value.text)))
        put_field(all, spec, Path{"minReplicaCount"}, value);
}

void set_in_workload(Node& all, const Neighbourhood& near, Part part, const std::string& container, Steps path,
                     const Node& value) {
    const auto& workload = near.workload();
    const auto& object = *workload.object;
    const bool is_nais = workload.is("Application");
    Path start;
    if (part == Part::workload) {
        if (!is_nais) start = {object.root.key(), "spec"};
    } else {
        start = is_nais ? Path{"template", "spec"} : near.path_of(workload.pod.node());
    }
    if (part == Part::container) {
        const Item item{container_named(workload, container).name};
        const bool is_sidecar = !is_nais && !node_at(workload.pod.node(), Path{"containers", item});
        start.append_range(Path{is_sidecar ? "initContainers" : "containers", item});
    }
    if (!is_nais) return put_field(all, start, path, value);
    put(all, key_of(object), with_deployment_field(node_at(all, key_of(object)), joined(start, path), value));
}

const audit::Metric& metric_named(const audit::Autoscaler& scaler, const std::string& name) {
    const auto is_it = [&](const audit::Metric& metric) { return name.empty() || metric.name == name; };
    if (std::ranges::count_if(scaler.metrics, is_it) == 1) return *std::ranges::find_if(scaler.metrics, is_it);
    throw Declined(fmt::format("The {} has no one metric{}.", scaler.object->title(), name.empty() ? "" : " " + name));
}

Path hpa_target(const Neighbourhood& near, const audit::Metric& metric) {
    for (const auto& source : metric.field.items()) {
        if (!source.node().children.empty()) return joined(near.path_of(source.node()), Path{"target"});
    }
    throw Declined(fmt::format("The metric {} has no target.", metric.name));
}

std::string key_for_target_type(const std::string& type) {
    if (type == "Utilization") return "averageUtilization";
    return type == "Value" ? "value" : "averageValue";
}

void set_trigger_target(Node& all, const Neighbourhood& near, const audit::Metric& metric, const std::string& target) {
    for (const auto* key : {"lagThreshold", "value", "threshold", "targetValue", "queueLength"}) {
        if (metric.settings[key].given() || metric.name.ends_with("kafka"))
            return put(all, joined(near.path_of(metric.field.node()), Path{"metadata", key}), text_node(target));
    }
    throw Declined(fmt::format("The trigger {} has no target that peakproof knows.", metric.name));
}

}  // namespace

const audit::Container& container_named(const audit::Workload& workload, const std::string& name) {
    for (const auto& container : workload.containers) {
        if (name.empty() || container.name == name) return container;
    }
    throw Declined(fmt::format("{} has no container {}.", workload.name(), name));
}

void set_field(Node& all, const Neighbourhood& near, Part part, const std::string& container, Steps path,
               const Node& value) {
    if (path.empty()) throw std::invalid_argument("a field needs a path");
    if (part == Part::object) return put_field(all, {near.object().key, "spec"}, path, value);
    if (part == Part::autoscaler) return set_in_autoscaler(all, near.autoscaler(), path, value);
    if (part != Part::disruption_budget) return set_in_workload(all, near, part, container, path, value);
    const auto& budgets = near.workload().disruption_budgets;
    if (budgets.size() != 1 || budgets.front()->kind != "PodDisruptionBudget")
        throw Declined(fmt::format("The manifests have no one disruption budget for {}.", near.subject().name));
    put_field(all, joined(key_of(*budgets.front()), Path{"spec"}), path, value);
}

void set_target(Node& all, const Neighbourhood& near, const std::string& metric_name, const std::string& target) {
    const auto& scaler = near.autoscaler();
    const auto& metric = metric_named(scaler, metric_name);
    const auto spec = scaler.object->spec();
    const auto put_number = [&](const std::string& keys) {
        put(all, joined(key_of(*scaler.object), keys_of("spec." + keys)), plain_node(target));
    };
    if (scaler.object->kind == "ScaledObject") return set_trigger_target(all, near, metric, target);
    if (scaler.object->kind == "Application") {
        if (metric.name != "cpu") return put_number("replicas.scalingStrategy.kafka.threshold");
        const bool is_old_style =
            spec.at("replicas.cpuThresholdPercentage").given() && !spec.at("replicas.scalingStrategy").given();
        return put_number(is_old_style ? "replicas.cpuThresholdPercentage"
                                       : "replicas.scalingStrategy.cpu.thresholdPercentage");
    }
    if (scaler.object->root["apiVersion"].text() == "autoscaling/v1")
        return put_number("targetCPUUtilizationPercentage");
    if (!metric.field.given()) {
        const json::object cpu{{"name", "cpu"}, {"target", json::object{{"type", "Utilization"}}}};
        auto made = yaml::from_json(json::object{{"type", "Resource"}, {"resource", cpu}}, {});
        put(made, keys_of("resource.target.averageUtilization"), plain_node(target));
        return put(all, joined(key_of(*scaler.object), Path{"spec", "metrics", list_end}), made);
    }
    const auto path = joined(hpa_target(near, metric), Path{key_for_target_type(metric.target_type)});
    put(all, path, node_at(all, path).quoted ? text_node(target) : plain_node(target));
}

void set_target_type(Node& all, const Neighbourhood& near, const std::string& metric_name, const std::string& type) {
    const auto& scaler = near.autoscaler();
    const auto& metric = metric_named(scaler, metric_name);
    if (metric.target_type == type) return;
    if (scaler.object->kind == "ScaledObject")
        return put(all, joined(near.path_of(metric.field.node()), Path{"metricType"}), text_node(type));
    if (scaler.object->kind == "Application") throw Declined("nais chooses the type of an Application's targets.");
    const auto target = hpa_target(near, metric);
    const auto old = joined(target, Path{key_for_target_type(metric.target_type)});
    put(all, joined(target, Path{"type"}), plain_node(type));
    put(all, joined(target, Path{key_for_target_type(type)}), node_at(all, old));
    put(all, old, {});
}

}  // namespace peakproof::patch
