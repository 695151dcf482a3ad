#pragma once

#include <optional>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

namespace peakproof {

/// The container that a CPU limit held back from before a failure began, and through it. Throttling alone is no
/// failure.
std::optional<Broken> cpu_limit_behind(Evidence& evidence, Span failure, Figures& figures);

}  // namespace peakproof
