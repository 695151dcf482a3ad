#pragma once

#include "harness/scenario/scenario.hpp"

namespace peakproof {

std::vector<PartType<Fault>> fault_types();

}  // namespace peakproof
