#pragma once

// From a run and a changed scenario to a forecast. Both scenarios are as they were read: neither divided nor
// translated.

#include "forecast/plan.hpp"
#include "harness/cli/stored_run.hpp"

namespace peakproof::cli {

/// Unset if the run can calibrate a forecast.
std::optional<std::string> why_not_to_forecast_from(const StoredRun& run);

/// The scenario's load at its own size and length. It refers to `asked`. With `of_production`, production's objects
/// have been laid over the scenario's.
forecast::Plan plan_for(const LoadedScenario& as_run, const LoadedScenario& asked, bool of_production = false);

/// A what-if that writes no files. Throws BadInput where `peakproof forecast` would refuse.
Verdict forecast_verdict(const StoredRun& run, const LoadedScenario& as_run, const LoadedScenario& asked);

}  // namespace peakproof::cli
