#pragma once

// What the faults that take pods away have in common.

#include "harness/faults/fault_context.hpp"
#include "model/load/random.hpp"

namespace peakproof {

using Pods = std::vector<PodState>;

/// The user's pods that run, and are not already leaving.
Pods living_pods(const FaultContext& context, const std::function<bool(const PodState&)>& wanted);

/// So many of a workload's living pods, or all of them. Throws if it has too few.
Pods choose_pods(const FaultContext& context, const std::string& workload, std::optional<std::int64_t> count,
                 Random& random);

/// With no grace, as `kubectl delete --force` does, or with the pod's own.
void delete_pod(const FaultContext& context, const PodState& pod, bool at_once);

/// Through the Eviction API, trying again for as long as a disruption budget says no. Returns how often one did.
std::int64_t evict(const FaultContext& context, Pods pods, Duration within);

/// Waits until these pods are gone, and their workloads have all their pods Ready. Throws if that takes too long.
/// Kubernetes calls a rollout complete sooner, while old pods are terminating and still hold their connections.
void await_replacement(const FaultContext& context, const Pods& old_pods, Duration within);

}  // namespace peakproof
