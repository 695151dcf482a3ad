#pragma once

#include <vector>

#include "support/files.hpp"

namespace peakproof::cli {

/// Writes one verdict.json, report.md and junit.xml for several runs. One that left no verdict is inconclusive.
void combine_runs(const fs::path& folder, const std::vector<fs::path>& runs);

}  // namespace peakproof::cli
