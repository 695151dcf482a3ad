#pragma once

#include <vector>

#include "model/scenario/scenario.hpp"

namespace peakproof {

std::vector<PartType<Check>> check_types();

}  // namespace peakproof
