#pragma once

#include "forecast/tier.hpp"

namespace peakproof::forecast {

/// One modelled run: ordinary events, and the most that each part came to.
struct Simulated {
    std::vector<Record> records;
    std::map<std::string, Tier::Peaks> workloads;
    std::map<std::string, std::int64_t> connections_wanted, connections_usable;
    std::set<std::string> refused_logins;  ///< The databases that did.
    std::map<std::string, std::int64_t> partitions_wanted;
    /// How near the nearest known limit came, as a share of it: connections, or the work of pods that were seen full.
    double strain = 0;
    double busiest = 0;  ///< The most work for any pod, as a share of what it is proven to do.
    std::map<std::string, Duration> fault_starts;
    Duration length{};
};

/// Its cost grows with pods and time, and not with requests. One seed always gives the same run.
Simulated simulate(const Plan& plan, const Calibration& calibration, const World& world);

}  // namespace peakproof::forecast
