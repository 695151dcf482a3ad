#pragma once

#include "forecast/plan.hpp"
#include "harness/scenario/scenario_reader.hpp"

namespace peakproof::forecast {

/// Puts production's objects in the place of their namesakes, and its autoscalers in the place of the rehearsal's.
/// Throws BadInput if that leaves it open whether a workload has an autoscaler.
void overlay(LoadedScenario& loaded, std::vector<yaml::Node> production);

/// What differs between the run's scenario and the one asked about, and is beyond the model. With `other_environment`,
/// images, addresses and logins are expected to differ.
std::vector<Forecast::Unknown> unmodelled_changes(const LoadedScenario& run, const LoadedScenario& asked,
                                                  const Plan& plan, bool other_environment);

}  // namespace peakproof::forecast
