#pragma once

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"

namespace peakproof::cli {

inline const Catalogue& catalogue() {
    static const Catalogue types{check_types(), fault_types()};
    return types;
}

}  // namespace peakproof::cli
