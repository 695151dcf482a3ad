#pragma once

#include "checks/facts/timeline.hpp"

namespace peakproof::inline facts {

/// The longest stretch of the timeline in which an observer saw nothing, if that is too long to overlook.
std::optional<Span> blind_spot(const History& history, const std::string& observer);

/// When an observer last reported that it had looked.
std::optional<Duration> last_look(const History& history, const std::string& observer);

}  // namespace peakproof::inline facts
