#pragma once

// What drains_cleanly and scales_in both say of pods that leave.

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

namespace peakproof {

/// For terminations that were lossy.
Broken errors_while_draining(Evidence& evidence, const Terminations& found, std::string summary);

/// `allowed` is how many requests may fail.
Exposure exposure_of(const Reach& reach, std::int64_t allowed);

std::vector<NotShown> left_open_by(const Reach& reach);

}  // namespace peakproof
