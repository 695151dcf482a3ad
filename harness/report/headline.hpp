#pragma once

#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof::report {

/// What a reader is told first.
struct Headline {
    /// What users would have felt, as in "12% of 31,000 requests failed". Where they felt nothing and it is still no
    /// GO, the tally of the checks.
    std::string lead;
    std::string rest;  ///< Whole sentences, or none: the worst stretch, and whichever of those two did not lead.
};

Headline headline(const Run& run, const Verdict& verdict);

}  // namespace peakproof::report
