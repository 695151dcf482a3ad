#pragma once

#include <functional>
#include <stop_token>

#include "support/units.hpp"

namespace peakproof {

/// From here on SIGINT, SIGTERM and SIGHUP request a stop through interruption() instead of ending the process.
void catch_interrupts();
std::stop_token interruption();

/// Returns false if a stop was requested first.
bool sleep_until(Clock::time_point deadline, const std::stop_token& stop);
inline bool sleep_for(Duration length, const std::stop_token& stop) {
    return sleep_until(Clock::now() + length, stop);
}

/// Polls `condition`. Returns false at the time-out, and throws Interrupted on a stop.
/// Clean-up code, which must finish after an interrupt, passes an empty token.
bool wait_for(const std::function<bool()>& condition, Duration timeout, const std::stop_token& stop = interruption(),
              Duration interval = 50ms);

}  // namespace peakproof
