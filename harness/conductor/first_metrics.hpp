#pragma once

#include <map>
#include <vector>

#include "kind-cluster/metrics/first_reading.hpp"
#include "kind-cluster/usage/cgroup_counters.hpp"
#include "model/history/latest.hpp"

namespace peakproof {

struct CgroupLook {
    lab::CgroupCounters counters;
    Duration at{};
};
using CgroupLooks = std::map<std::string, CgroupLook>;  ///< By container id.

/// What a lab's metrics pod may serve at once, to spare the wait for the kubelet's first two samples. It covers each
/// workload that is scaled on CPU, and is empty unless all of them are Ready and quiet: over so short a time, a pod
/// that is still warming up would have its autoscaler scale out.
std::vector<metrics::FirstReading> first_readings(const Latest& latest, const CgroupLooks& before,
                                                  const CgroupLooks& now, const std::string& own_namespace);

}  // namespace peakproof
