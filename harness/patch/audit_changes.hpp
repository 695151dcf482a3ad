#pragma once

#include "checks/audit/report.hpp"
#include "harness/patch/change.hpp"

namespace peakproof::patch {

/// The pools' shared-out sizes, by which each budget that is over its limit fits. One for each workload and setting.
std::vector<NewValue> pool_cuts(const audit::Report& report);

}  // namespace peakproof::patch
