#pragma once

#include "harness/kube/client.hpp"
#include "kind-cluster/lab_cluster.hpp"

namespace peakproof {

/// Takes back whatever a dead run left in the namespace, starting its guardian again if need be.
/// Returns the conflicts: changes by someone else, which are left alone. Throws if a run is alive.
std::vector<std::string> recover(const kube::Client& cluster, const std::string& name_space, const Progress& progress);

}  // namespace peakproof
