#pragma once

// Whether a fault met load.

#include <span>
#include <vector>

#include "checks/evidence/backlog.hpp"
#include "checks/evidence/load.hpp"

namespace peakproof::inline facts {

/// The stretches in which work kept coming, given each moment at which some did. A slow load's pauses do not count.
std::vector<Span> busy_spans(std::vector<Span> moments);

/// The same for a load, leaving out seconds in which it was a mere trickle of its own peak.
std::vector<Span> busy_spans(std::span<const LoadSecond> seconds);

/// When consumers were working through a backlog, which presses on after the last message.
std::vector<Span> spans_behind(const Backlog& backlog);

/// For how long a fault met none of `busy`, if that is too long for it to count as under load.
std::optional<Duration> idle_during(Span fault, std::vector<Span> busy);

}  // namespace peakproof::inline facts
