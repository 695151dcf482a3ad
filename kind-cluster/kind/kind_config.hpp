#pragma once

#include "model/scenario/cluster_shape.hpp"

namespace peakproof::lab {

/// What `kind create cluster --config` reads. Every node takes pods, as on the embedded cluster.
json::value kind_config(const ClusterShape& shape);

}  // namespace peakproof::lab
