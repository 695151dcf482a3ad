#pragma once

#include "model/history/latest.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Of the load. Unset outside it, and for a load that lasts until the faults are done.
std::optional<Duration> time_left(const Scenario& scenario, const Latest& latest, Duration now);

/// One line for the phase, one for active faults, then one for each load, database, consumer group and workload that
/// is autoscaled or unsettled.
std::vector<std::string> live_lines(const Scenario& scenario, const Latest& latest, Duration now);

/// The same figures in Prometheus' text format.
std::string live_metrics(const Latest& latest, std::optional<Duration> left = {});

}  // namespace peakproof
