#pragma once

#include <set>
#include <string>

#include "model/scenario/addresses.hpp"

namespace peakproof {

std::string host_of(const GaugeSource& gauge);

/// Every host that the scenario sends load to or logs in to.
std::set<std::string> hosts_of(const Scenario& scenario);

}  // namespace peakproof
