#pragma once

#include "model/scenario/scenario.hpp"

namespace peakproof {

std::vector<PartType<Fault>> fault_types();

}  // namespace peakproof
