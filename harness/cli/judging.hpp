#pragma once

#include "checks/verdict.hpp"
#include "harness/conductor/conductor.hpp"
#include "model/scenario/overrides.hpp"

namespace peakproof::cli {

struct StoredRun;

struct JudgingOptions {
    Overrides overrides;  ///< With any, the reports go beside the original ones.
    bool print = true;
    const StoredRun* baseline = nullptr;
};

/// The exit code of a run that did not get as far as a verdict. Prints why, and saves a lab cluster's logs.
std::optional<ExitCode> failure_code(const RunOutcome& outcome, const Site& site);

/// Whether the rehearsal's own strain left some check unsettled.
bool is_strained(const Verdict& verdict);

/// Judges the history in a run's folder, and writes the reports there.
Verdict judge_folder(const fs::path& folder, const JudgingOptions& options = {});

}  // namespace peakproof::cli
