#pragma once

#include "harness/conductor/own_pods.hpp"
#include "kind-cluster/lab_cluster.hpp"

namespace peakproof {

/// Starts the load, fires each fault when its time comes, and returns when the load has ended and backlogs have had
/// their time to drain. On a halt it returns as soon as load is stopped and every fault is taken back.
void play_timeline(const FaultTools& tools, const std::optional<GuardRail>& guard_rail, OwnPods& own_pods, Halt& halt,
                   const Progress& progress);

}  // namespace peakproof
