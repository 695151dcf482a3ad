#pragma once

#include <vector>

#include "harness/scenario/scenario.hpp"

namespace peakproof {

std::vector<PartType<Check>> check_types();

}  // namespace peakproof
