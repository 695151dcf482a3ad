#pragma once

#include <system_error>

namespace peakproof {

/// From now on no write to `stdout` or `stderr` throws or kills, so that a full disk or a closed pipe cannot stop a
/// command half way. Call it before any thread starts.
void guard_standard_streams();

/// Flushes `stdout`, and gives the first failure of any write to it.
std::error_code standard_output_failure();

}  // namespace peakproof
