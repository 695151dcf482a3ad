#pragma once

#include "kind-cluster/cluster_home.hpp"

namespace peakproof::lab {

/// Writes a new PKI to the home's pki/ folder, with an identity for each program, and then the user's kubeconfig.
/// The authorities' own keys are never stored.
void write_credentials(const ClusterHome& home, int host_port);

}  // namespace peakproof::lab
