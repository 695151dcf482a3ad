#pragma once

#include "kind-cluster/lab_cluster.hpp"

namespace peakproof::lab {

/// Installs whichever of the lab's programs the pinned environment lacks, at the versions of environment.yml.
void install_pinned_tools(const Progress& progress);

}  // namespace peakproof::lab
