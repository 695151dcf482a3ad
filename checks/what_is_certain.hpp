#pragma once

// Which failures are certain before a run has ended, and what is left unsettled in a run that is stopped for one.

#include <optional>
#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

/// How a run ends when it is stopped for that check's failure.
RunEnded stopped_for(const std::string& check);

/// The name of a check whose failure no later event could take back or excuse. `so_far` is all that happened up to
/// `when.to`, and the host's samples of a moment more. A failure that was over before `when.from` is passed over.
std::optional<std::string> certain_failure(const Scenario& scenario, History so_far, Span when);

/// In a run that was stopped for a failure, takes back each result that needed the rest of the run.
void mark_cut_short(const History& history, std::vector<CheckResult>& checks);

}  // namespace peakproof
