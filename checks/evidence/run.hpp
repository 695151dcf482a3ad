#pragma once

#include "model/history/history.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

struct Run {
    const Scenario& scenario;
    const History& history;
};

}  // namespace peakproof
