#pragma once

#include "model/history/history.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Reads the scenario of a history again, and throws BadInput for any problem in it. Overrides may change only the
/// checks: the rest has already happened. `stored` is brought up to date with them, and to the current form.
Scenario reread_scenario(StoredScenario& stored, const Overrides& overrides, const Catalogue& catalogue);

/// The same, and a figure that an older form lost becomes a Gap.
Scenario reread_scenario(History& history, const Overrides& overrides, const Catalogue& catalogue);

}  // namespace peakproof
