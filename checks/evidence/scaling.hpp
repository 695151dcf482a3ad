#pragma once

#include "checks/evidence/series.hpp"

namespace peakproof::inline facts {

/// The defaults are Kubernetes' own.
struct AutoscalerTimings {
    Duration cycle = 15s;
    Duration scale_down_window = 5min;
};

struct ScalingStep {
    Duration at;
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::string metric;  ///< The one that was furthest above its target, for a step up.
};

/// Each change of a workload's desired replicas, on the timeline.
std::vector<ScalingStep> steps_of(const History& history, const std::string& workload, const Series& desired);

/// "Scaled 2 to 4 at 0:10 on cpu, 4 to 2 at 0:40."
std::string steps_in_words(const History& history, const std::vector<ScalingStep>& steps);

}  // namespace peakproof::inline facts
