#pragma once

#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

/// What a GO needs and this run lacks, given its checks' results, faults and load. Empty for a clean run.
std::vector<CheckResult> missing_evidence(const Run& run, const Verdict& verdict);

}  // namespace peakproof
