#pragma once

#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

/// What a GO needs and this run lacks, given its checks' results, faults and load. Empty for a clean run.
std::vector<CheckResult> missing_evidence(const Run& run, const Verdict& verdict);

/// The longest stretch of the timeline in which an observer saw nothing, if that is too long to overlook.
std::optional<Span> blind_spot(const History& history, const std::string& observer);

/// When an observer last reported that it had looked.
std::optional<Duration> last_look(const History& history, const std::string& observer);

}  // namespace peakproof
