#pragma once

#include "kind-cluster/cluster_home.hpp"
#include "kind-cluster/embedded/api_relay.hpp"
#include "kind-cluster/embedded/cgroups.hpp"

namespace peakproof::lab {

/// The life of a cluster's outer sandbox: the network, the control plane, DNS, and a sandbox for each node.
void run_control_plane(const ClusterHome& home, const Cgroup& cgroup, const ApiRelay& relay);

}  // namespace peakproof::lab
