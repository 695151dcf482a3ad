#pragma once

#include "checks/audit/pool_libraries.hpp"
#include "checks/audit/pools.hpp"

namespace peakproof::audit {

/// What the figures of a pool take on trust. `is_served` says that its container is the one that takes requests.
Guess guess_behind(const Pool& pool, const WorkloadFacts& facts, const Settings& settings, const Library& library,
                   bool is_served);

}  // namespace peakproof::audit
