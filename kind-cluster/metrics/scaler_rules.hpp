#pragma once

// KEDA's decisions, apart from its I/O.

#include "kind-cluster/metrics/scaler.hpp"
#include "model/history/partition_lag.hpp"

namespace peakproof::metrics {

/// The lag that KEDA reports, which is capped so that the HPA asks for no more pods than partitions.
double reported_lag(const ScalerTrigger& trigger, const std::vector<kafka::PartitionLag>& partitions);

/// The step between zero and one, which an HPA does not take.
class Activation {
public:
    /// Returns the replicas to set, if any.
    std::optional<std::int64_t> poll(const Scaler& scaler, bool active, std::int64_t replicas, Clock::time_point now);

private:
    std::optional<Clock::time_point> last_active_;
};

}  // namespace peakproof::metrics
