#pragma once

#include "manifests/container.hpp"

namespace peakproof::manifest {

/// Fills `env`, `unread_env` and `words` from a container's or a nais Application's spec, as the kubelet would.
/// A Secret's value is never expanded into another variable, so it stays marked as one.
void read_environment(Container& container, const Field& spec, const std::string& name_space,
                      const Inventory& inventory);

}  // namespace peakproof::manifest
