#pragma once

#include <optional>
#include <string>

#include "checks/audit/model.hpp"

namespace peakproof::audit {

/// A workload's membership of a Kafka consumer group.
struct Consumer {
    std::string group;
    std::string topic;
    std::string brokers;          ///< Empty where the manifests do not tell.
    const Metric* lag = nullptr;  ///< What scales it on that group's lag, if anything does.
};

/// From an autoscaler's lag metric, or else from variables that name one group and one topic.
std::optional<Consumer> consumer_in(const Workload& workload);

}  // namespace peakproof::audit
