#pragma once

#include "manifests/container.hpp"

namespace peakproof::manifest {

/// The entries of a ConfigMap or a Secret, decoded, each under the name of its key.
std::vector<Variable> stored_settings(const Object& holder);
std::optional<Variable> stored_setting(const Object& holder, const std::string& key);

/// Fills `env`, `unread_env`, `arguments` and `words` from a container's spec, as the kubelet would.
/// A Secret's value is never expanded into another variable's `value`, so it stays marked as one.
void read_environment(Container& container, const Field& spec, const std::string& name_space,
                      const Inventory& inventory);

}  // namespace peakproof::manifest
