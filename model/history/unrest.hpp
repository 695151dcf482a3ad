#pragma once

#include <string>
#include <vector>

#include "model/history/latest.hpp"

namespace peakproof {

/// What keeps a system from being at rest, each in a phrase. A run waits for there to be nothing, and its verdict holds
/// the start of the load to the same.
std::vector<std::string> unrest_in(const Latest& latest, bool on_lab);

}  // namespace peakproof
