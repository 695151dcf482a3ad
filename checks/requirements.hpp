#pragma once

// What several checks ask of a scenario. Each throws BadInput if the scenario does not suit.

#include <string>

#include "model/scenario/scenario.hpp"

namespace peakproof {

void require_http(const Scenario& scenario, const std::string& load);

void observe_lag(const Scenario& scenario, Needs& needs, const std::string& group, const std::string& topic);

/// Where the query under `key` runs: in the database that the check names, or else in the only one.
std::string database_for(const Scenario& scenario, std::string_view key, const std::string& named);

}  // namespace peakproof
