#pragma once

#include <vector>

#include "checks/evidence/doubt.hpp"

namespace peakproof::inline facts {

/// Why an observer cannot speak for the whole timeline: it saw nothing for too long, or took too few of its samples.
std::optional<Doubt> blindness(const History& history, const SourceId& observer);

/// When an observer last reported that it had looked.
std::optional<Duration> last_look(const History& history, const SourceId& observer);

/// When a fault was restarting a server, and its observers were logging in again.
std::vector<Span> planned_outages(const History& history, const ObjectRef& server);

Doubt events_lost(const History& history, const Timed<Gap>& gap);

}  // namespace peakproof::inline facts
