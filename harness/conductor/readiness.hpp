#pragma once

// The conductor's decisions. Each gives what it is still waiting for, in words, or nothing.

#include <string>

#include "model/history/latest.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// No amount of waiting would start this pod.
bool never_starts(const PodState& pod);

std::string unready_workload(const Latest& latest, const std::set<std::string>& workloads);
std::string blind_observer(const Latest& latest, const std::vector<SourceId>& observers);
std::string autoscaler_without_metrics(const Latest& latest);
/// Of the autoscaled ones among `workloads`.
std::string above_baseline(const Latest& latest, const std::set<std::string>& workloads, const Needs& needs);
std::string backlog(const Latest& latest, const Needs& needs);
std::string unmet_replicas(const Latest& latest, const Trigger& trigger, Duration now);

/// How the guard rail is broken, or nothing.
std::string broken_guard_rail(const Latest& latest, const GuardRail& rail);

}  // namespace peakproof
