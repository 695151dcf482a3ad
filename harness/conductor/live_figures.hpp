#pragma once

#include "harness/history/latest.hpp"
#include "harness/scenario/scenario.hpp"

namespace peakproof {

/// One line for the phase, then one for each load, autoscaled workload, database and consumer group.
std::vector<std::string> live_lines(const Scenario& scenario, const Latest& latest, Duration now);

/// The same figures in Prometheus' text format.
std::string live_metrics(const Latest& latest);

}  // namespace peakproof
