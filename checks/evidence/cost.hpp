#pragma once

#include "checks/verdict.hpp"

namespace peakproof::inline facts {

/// What a workload's pods cost on the timeline, from when each was scheduled until it was gone.
struct WorkloadCost {
    std::string workload;
    double pod_seconds = 0;
    /// What its autoscaler's metrics called for: Ready time, by how near the highest was to its target. The rest is
    /// idle.
    std::optional<double> busy;
};

struct LoadCost {
    std::string load;
    std::int64_t rejected = 0;  ///< Shed or failed.
    std::int64_t delayed = 0;   ///< Took over a second.
};

struct Cost {
    std::vector<WorkloadCost> workloads;
    std::vector<LoadCost> load;
};

Cost cost_of(const Run& run, const Verdict& verdict);

}  // namespace peakproof::inline facts
