#pragma once

#include <string>

#include "kind-cluster/embedded/cgroups.hpp"

/// On cgroup v2, systemd gives a login session fewer controllers than the kubelet needs, and a scope all that it asks
/// for.
namespace peakproof::lab {

bool systemd_manages(const Cgroup& cgroup);

/// Moves this process to a new scope that has every controller. systemd removes the scope once it is empty.
void enter_delegated_scope(const std::string& name);

}  // namespace peakproof::lab
