#pragma once

#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Adds the keys `faults` and `checks`, whose items take their settings from the catalogue.
void describe_entries(Fields& fields, Scenario& scenario, const Catalogue& catalogue);

}  // namespace peakproof
