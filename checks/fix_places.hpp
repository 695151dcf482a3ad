#pragma once

#include <vector>

#include "checks/evidence/evidence.hpp"
#include "model/scenario/fix.hpp"

namespace peakproof {

/// The workload that a fix's object is or scales. An autoscaler's settings are filed under that.
std::string workload_behind(const ObjectRef& object, const Evidence& evidence);

/// Turns a scale model's counts into production's, which are the ones that the user edits.
void restore_size(std::vector<Fix>& fixes, const ScaleModel& model, const Evidence& evidence);

/// Gives each fix the place at which the user's files state its setting, and the value there if it has none.
/// A fix that could mean several places gets none.
void add_places(std::vector<Fix>& fixes, const Evidence& evidence);

/// The fixes as one text, with their places, for the remedy of a doubt.
std::string placed_words(std::vector<Fix> fixes, const Evidence& evidence);

}  // namespace peakproof
