#pragma once

// The first stored form blanked out whatever looked secret, even where that left a setting unreadable.

#include <string>
#include <vector>

#include "model/history/header.hpp"

namespace peakproof {

/// Its source, with a valid stand-in for each setting that it left unreadable.
json::value mended_source(const StoredScenario& stored);

/// The figures of loads and faults that it lost, by path. No GO can rest on their stand-ins. Empty for later forms.
std::vector<std::string> lost_figures(const StoredScenario& stored);

}  // namespace peakproof
