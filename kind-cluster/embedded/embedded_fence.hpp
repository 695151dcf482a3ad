#pragma once

#include <memory>

#include "kind-cluster/cluster_home.hpp"
#include "kind-cluster/fence/fence.hpp"

/// The embedded cluster has no route out. Its fence only makes a call fail at once, and keeps the record.
namespace peakproof::lab {

/// In a node's network namespace.
void raise_embedded_fence();

std::unique_ptr<Fence> embedded_fence(const ClusterHome& home);

}  // namespace peakproof::lab
