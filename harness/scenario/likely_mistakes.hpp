#pragma once

#include <string>
#include <vector>

#include "harness/scenario/scenario_reader.hpp"

namespace peakproof {

/// Where a scenario and its manifests disagree. These are warnings, as the cluster may hold what the manifests lack.
std::vector<std::string> likely_mistakes(const LoadedScenario& loaded);

}  // namespace peakproof
