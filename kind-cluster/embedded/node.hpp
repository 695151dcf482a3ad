#pragma once

#include <optional>

#include "kind-cluster/embedded/cgroups.hpp"
#include "model/scenario/cluster_shape.hpp"

namespace peakproof::lab {

/// Exists once the API server takes nodes.
inline constexpr const char* api_ready_marker = "/mnt/api-ready";

std::optional<fs::path> cni_folder();

/// The life of a node's sandbox, within the control plane's: containerd, the kubelet and kube-proxy.
void run_node(const ClusterShape& shape, int node, const Cgroup& cgroup);

}  // namespace peakproof::lab
