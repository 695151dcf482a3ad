#pragma once

#include "forecast/plan.hpp"
#include "harness/scenario/scenario_reader.hpp"

namespace peakproof::forecast {

/// Reads what a forecast is asked about. `asked` is untranslated, and the plan refers to it. The caller adds the size,
/// what the audit predicts, and `unmet`.
Plan forecast_plan(const LoadedScenario& asked);

}  // namespace peakproof::forecast
