#pragma once

#include <fmt/format.h>

#include "checks/verdict.hpp"
#include "harness/cli/catalogue.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/history/history_file.hpp"
#include "model/scenario/stored_scenario.hpp"
#include "support/error.hpp"

namespace peakproof::cli {

inline fs::path history_in(const fs::path& folder) {
    auto file = folder / history_file_name;
    if (std::error_code error; !fs::exists(file, error) && !error) {
        throw BadInput(
            fmt::format("{} is not a run's folder, as it has no {}; give the folder that holds a run's report",
                        folder.string(), history_file_name));
    }
    return file;
}

/// A run's folder, read and judged.
struct StoredRun {
    explicit StoredRun(const fs::path& folder, const Overrides& overrides = {})
        : history(read_history(history_in(folder))),
          scenario(reread_scenario(history, overrides, catalogue())),
          verdict(judge(run())) {}

    Run run() const { return {scenario, history}; }

    History history;
    Scenario scenario;
    Verdict verdict;
};

}  // namespace peakproof::cli
