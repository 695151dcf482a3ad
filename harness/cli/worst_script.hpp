#pragma once

#include "harness/scenario/scenario_reader.hpp"
#include "model/history/history.hpp"

namespace peakproof::cli {

inline constexpr auto worst_script_name = "worst.sh";

/// What `forecast --worst` was asked, and what it found.
struct WorstTiming {
    fs::path scenario;
    const LoadedScenario& asked;
    const History& run;
    const Forecast& found;
    bool has_more_than_a_run_takes = false;  ///< --manifests or --start-up.
};

/// Writes a script that really runs the what-if with those timings, at the scale of the run that was forecast from.
void write_worst_script(const fs::path& file, const WorstTiming& worst);

}  // namespace peakproof::cli
