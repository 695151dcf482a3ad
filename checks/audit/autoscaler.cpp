#include "checks/audit/model.hpp"
#include "manifests/nais.hpp"
#include "manifests/names.hpp"

namespace peakproof::audit {
namespace {

std::string first_text(const Field& map, Words keys) {
    for (const auto key : keys) {
        if (map[key].given()) return map[key].text();
    }
    return {};
}

Metric cpu_utilization(const std::string& target, const Field& field) {
    return {.name = "cpu", .target_type = "Utilization", .target = target, .field = field};
}

Metric read_metric(const Field& field) {
    auto type = field["type"].text();
    if (!type.empty()) type[0] = lower(type)[0];
    const auto source = field[type];
    const auto target = source["target"];
    Metric metric{.name = first_text(source, {"name", "metricName"}) + source.at("metric.name").text(),
                  .container = source["container"].text(),
                  .target_type = target["type"].text(),
                  .target = first_text(target, {"averageUtilization", "averageValue", "value"}),
                  .field = field,
                  .per_pod = type == "pods"};
    if (const auto beta = source["targetAverageUtilization"]; beta.given()) {
        metric.target_type = "Utilization";
        metric.target = beta.text();
    }
    if (Name(metric.name).has_word({"lag"})) {
        const auto labels = source.at("metric.selector.matchLabels");
        metric.topic = labels["topic"].text();
        metric.group = first_text(labels, {"group", "consumergroup"});
    }
    return metric;
}

Metric read_trigger(const Field& trigger) {
    const auto settings = trigger["metadata"];
    Metric metric{.name = trigger["type"].text(),
                  .container = settings["containerName"].text(),
                  .target_type = trigger["metricType"].text_or(settings["type"].text_or("AverageValue")),
                  .target = first_text(settings, {"value", "threshold", "targetValue", "queueLength"}),
                  .field = trigger,
                  .settings = settings};
    if (metric.name.ends_with("kafka")) {
        metric.target = settings["lagThreshold"].text_or("10");
        metric.topic = settings["topic"].text();
        metric.group = settings["consumerGroup"].text();
    }
    return metric;
}

Autoscaler with_range(const Object& object, Count min, const Field& max, Count default_max) {
    if (max.absent() && !default_max) max.refuse(object.title() + " needs maxReplicas");
    return {.object = &object,
            .target = object.spec()["scaleTargetRef"],
            .min = min,
            .max = max.count_or(default_max),
            .max_where = max.where()};
}

Autoscaler read_hpa(const Object& object) {
    const auto spec = object.spec();
    auto scaler = with_range(object, spec["minReplicas"].count_or(1), spec["maxReplicas"], {});
    for (const auto& metric : spec["metrics"].items()) scaler.metrics.push_back(read_metric(metric));
    const auto cpu = spec["targetCPUUtilizationPercentage"];
    if (scaler.metrics.empty() && !spec["metrics"].unknown())
        scaler.metrics.push_back(cpu_utilization(cpu.text_or("80"), cpu));
    scaler.behavior = spec["behavior"];
    return scaler;
}

Autoscaler read_scaled_object(const Object& object) {
    const auto spec = object.spec();
    const auto min = spec["idleReplicaCount"].count_or(spec["minReplicaCount"].count_or(0));
    auto scaler = with_range(object, min, spec["maxReplicaCount"], 100);
    for (const auto& trigger : spec["triggers"].items()) scaler.metrics.push_back(read_trigger(trigger));
    scaler.behavior = spec.at("advanced.horizontalPodAutoscalerConfig.behavior");
    return scaler;
}

std::optional<Autoscaler> read_nais_scaling(const Object& object) {
    const NaisApplication application(object.root);
    if (!application.autoscales()) return {};
    const auto most = application.max_replicas();
    auto scaler = with_range(object, application.min_replicas().value(), most.field, most.fallback);
    if (const auto cpu = application.cpu_target())
        scaler.metrics.push_back(cpu_utilization(cpu->field.text_or(std::to_string(cpu->fallback)), cpu->field));
    if (const auto kafka = application.kafka_scaling(); kafka.given()) {
        scaler.metrics.push_back({NaisApplication::lag_metric, "", "AverageValue", kafka["threshold"].text(),
                                  kafka["topic"].text(), kafka["consumerGroup"].text(), kafka});
    }
    return scaler;
}

}  // namespace

std::optional<Autoscaler> read_autoscaler(const Object& object) {
    if (object.kind == "HorizontalPodAutoscaler") return read_hpa(object);
    if (object.kind == "ScaledObject") return read_scaled_object(object);
    return object.kind == "Application" ? read_nais_scaling(object) : std::nullopt;
}

}  // namespace peakproof::audit
