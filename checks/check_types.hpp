#pragma once

#include <vector>

#include "model/scenario/scenario.hpp"

namespace peakproof {

std::vector<PartType<Check>> check_types();

/// Users do not know their flaw in advance, so every run is judged by some checks whether or not it lists them.
bool is_judged_unasked(std::string_view type);
/// Those of them that the scenario does not list, with their default settings.
std::vector<CheckEntry> unasked_checks(const Scenario& scenario);

}  // namespace peakproof
