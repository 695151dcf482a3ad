#pragma once

#include "harness/fix/situation.hpp"

namespace peakproof::fixing {

/// What to mend next, causes first. A failure that may follow from an earlier one is left for the rerun to show.
std::vector<Problem> problems_of(Situation& situation);

}  // namespace peakproof::fixing
