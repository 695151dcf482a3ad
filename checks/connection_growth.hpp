#pragma once

#include <string>

#include "checks/evidence/evidence.hpp"

namespace peakproof {

/// What had just changed when connections ran short at `at`, as in ", during a rollout of web". Empty if nothing had.
std::string occasion_of_shortage(const Evidence& evidence, const LimitUsage& usage, Duration at);

}  // namespace peakproof
