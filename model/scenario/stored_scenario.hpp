#pragma once

#include "model/history/header.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Reads the scenario of a history again. Overrides may change only the checks: the rest has already happened.
Scenario reread_scenario(StoredScenario& stored, const Overrides& overrides, const Catalogue& catalogue);

}  // namespace peakproof
