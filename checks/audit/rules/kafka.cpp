#include <array>

#include "checks/audit/consumers.hpp"
#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"
#include "support/quantity.hpp"

namespace peakproof::audit {
namespace {

Count partitions_of(const Consumer& consumer, const Model& model) {
    const auto found = model.partitions.find(consumer.topic);
    return found != model.partitions.end() ? found->second : Count();
}

bool stops_at_partitions(const Consumer& consumer) {
    return consumer.lag != nullptr && consumer.lag->name.ends_with("kafka") &&
           consumer.lag->settings["allowIdleConsumers"].text() != "true";
}

void replicas_above_partitions(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        const auto consumer = consumer_in(workload);
        const auto partitions = consumer ? partitions_of(*consumer, subject.model) : Count();
        // A workload that also serves requests may need its pods for those.
        if (!exceeds(workload.max_replicas.value, partitions) || (consumer->lag == nullptr && workload.takes_traffic()))
            continue;
        reporter.add(workload, workload.max_replicas.where,
                     fmt::format("{} may have {} replicas, and {} has {} partitions. {}", workload.name(),
                                 *workload.max_replicas.value, consumer->topic, *partitions,
                                 stops_at_partitions(*consumer)
                                     ? "KEDA stops at the partitions, so the capacity above them does not exist."
                                     : "The extra consumers sit idle, yet cause rebalances and hold connections."),
                     fmt::format("Add partitions, or lower the maximum to {}.", *partitions));
    }
}

void unknown_partitions(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        const auto consumer = consumer_in(workload);
        if (!consumer || consumer->lag == nullptr || stops_at_partitions(*consumer) ||
            partitions_of(*consumer, subject.model))
            continue;
        reporter.add(
            workload, consumer->lag->field.where(),
            fmt::format("Lag can take {} to {} replicas whatever the partitions of {}, and consumers beyond them "
                        "sit idle.",
                        workload.name(), shown(workload.max_replicas.value), consumer->topic),
            fmt::format("Pass --partitions {}=N, or audit the topic's manifest too.", consumer->topic));
    }
}

void lag_seconds_averaged(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    for (const auto& metric : scaler.metrics) {
        const Name name(metric.name + " " + metric.settings["query"].text());
        const auto target = parse_quantity(metric.target);
        if (!name.contains({"lagseconds"}) || metric.target_type != "AverageValue" || !target || metric.per_pod)
            continue;
        const auto replicas = std::max<std::int64_t>({2, scaler.min.value_or(0), scaler.max.value_or(0) - 1});
        reporter.add(
            scaler.object, scaler.workload, metric.field.where(),
            fmt::format("{0} does not scale at {1} s of lag. An AverageValue is divided among the replicas, so {2} "
                        "of them grow only above {3:.0f} s.",
                        scaler.object->title(), *target, replicas, *target * static_cast<double>(replicas) * 1.1),
            "Use a target of type Value for a lag in seconds.");
    }
}

void lag_without_cpu(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    if (scaler.object->kind != "Application" || scaler.metrics.size() != 1 || scaler.metrics[0].is_resource() ||
        !scaler.workload->takes_traffic())
        return;
    reporter.add(*scaler.workload, scaler.metrics[0].field.where(),
                 fmt::format("{} takes requests, and scales on Kafka lag alone: a scalingStrategy replaces the default "
                             "CPU metric.",
                             scaler.object->name),
                 "Add scalingStrategy.cpu beside kafka.");
}

}  // namespace

std::span<const Rule> kafka_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"replicas-above-partitions", Severity::warning, replicas_above_partitions,
         "A consumer may have more replicas than its topic has partitions."},
        {"unknown-partitions", Severity::note, unknown_partitions,
         "Lag scales a consumer, and its topic's partitions are unknown."},
        {"lag-seconds-averaged", Severity::warning, each_autoscaler<lag_seconds_averaged>,
         "A target for lag in seconds is divided among the replicas."},
        {"lag-without-cpu", Severity::warning, each_autoscaler<lag_without_cpu>,
         "A nais Application that takes requests scales on lag alone."},
    });
    return rules;
}

}  // namespace peakproof::audit
