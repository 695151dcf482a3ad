#pragma once

#include "checks/verdict.hpp"
#include "harness/cli/catalogue.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/history/history_file.hpp"
#include "model/scenario/stored_scenario.hpp"

namespace peakproof::cli {

/// A run's folder, read and judged.
struct StoredRun {
    explicit StoredRun(const fs::path& folder, const Overrides& overrides = {})
        : history(read_history(folder / history_file_name)),
          scenario(reread_scenario(history, overrides, catalogue())),
          verdict(judge(run())) {}

    Run run() const { return {scenario, history}; }

    History history;
    Scenario scenario;
    Verdict verdict;
};

}  // namespace peakproof::cli
