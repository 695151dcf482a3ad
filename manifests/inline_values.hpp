#pragma once

#include "model/scenario/deployable.hpp"
#include "support/files.hpp"

namespace peakproof::manifest {

/// Puts what the values files beneath `folder` hold into `set`, so that the settings outlast those files. False if
/// Helm would then read a value differently, or if one may be a secret.
bool move_values_to_set(ChartSettings& settings, const fs::path& folder);

}  // namespace peakproof::manifest
