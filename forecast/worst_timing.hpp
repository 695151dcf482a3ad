#pragma once

#include "forecast/calibration.hpp"
#include "forecast/world.hpp"

namespace peakproof::forecast {

/// Moves the plan's faults to where they bring a limit nearest. Returns the `--set` assignments that make a real run do
/// the same, which are none if no timing is worse than the scenario's own. It looks no further than an overlap that
/// `fails`.
std::map<std::string, std::string> retime_for_the_worst(Plan& plan, const Calibration& calibration, const World& world,
                                                        const std::function<bool(const Plan&)>& fails);

}  // namespace peakproof::forecast
