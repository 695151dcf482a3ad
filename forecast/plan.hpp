#pragma once

// What a forecast is asked about: the manifests' settings at production's size, and the scenario's faults.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history/latest.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof::forecast {

/// One direction of an HPA's `behavior`.
struct ScalingRules {
    struct Policy {
        bool percent = false;
        std::int64_t value = 0;
        Duration period{};
    };
    enum class Select { max, min, disabled };

    Duration window{};
    std::vector<Policy> policies;
    Select select = Select::max;
};

struct MetricPlan {
    enum class Kind { cpu_utilization, cpu_average, per_pod, lag };

    Kind kind = Kind::cpu_utilization;
    std::string name;
    double target = 0;  ///< In percent for a utilization, and in cores for an average of CPU.
    std::string group, topic;
    bool capped_by_partitions = false;  ///< As KEDA's Kafka trigger is.
};

struct AutoscalerPlan {
    std::string name;
    std::int64_t min = 1;
    std::int64_t max = 1;
    std::vector<MetricPlan> metrics;
    /// Both are unset without a `behavior`, and Kubernetes then scales by an older rule.
    std::optional<ScalingRules> up, down;
    Duration default_window = 5min;
};

struct WorkloadPlan {
    std::int64_t replicas = 1;
    std::optional<AutoscalerPlan> autoscaler;
    std::string max_surge = "25%";
    std::string max_unavailable = "25%";
    bool recreate = false;
    std::optional<double> cpu_request, cpu_limit;  ///< Of a whole pod, in cores.
    std::optional<Duration> start_up;              ///< A what-if, in place of the measured time.

    std::int64_t most_pods() const { return autoscaler ? autoscaler->max : replicas; }
};

struct FaultPlan {
    enum class Kind { rollout, kill, evict, limit_connections, take_connections, as_measured };

    std::string name;
    Kind kind = Kind::as_measured;
    Trigger trigger;
    Duration length{};
    std::vector<std::string> workloads;
    std::string database;
    std::int64_t count = 1;  ///< Of pods or connections.
    Duration within{};       ///< How long pods may take to be replaced.
};

struct Plan {
    const Scenario& scenario;
    double multiple = 1;  ///< Of the scenario's load.
    std::optional<Duration> lasts;
    std::map<std::string, WorkloadPlan> workloads;
    std::vector<FaultPlan> faults;
    std::vector<PredictedBudget> budgets;
    std::map<std::string, std::int64_t> max_connections;  ///< By database, where the manifests state it.
    std::map<std::string, std::int64_t> partitions;       ///< By topic, likewise.
    std::vector<StatedSetting> settings;
    std::vector<Forecast::Unknown> unknowns;  ///< What the manifests or the scenario ask that the model cannot answer.
    /// Why a fault's `when` does not hold yet, as a real run decides it.
    std::function<std::string(const Latest&, const Trigger&, Duration now)> unmet;

    /// As the manifests state them, or else as the run found them.
    std::int64_t partitions_of(const std::string& topic, std::int64_t measured) const {
        return partitions.contains(topic) ? partitions.at(topic) : measured;
    }
};

}  // namespace peakproof::forecast
