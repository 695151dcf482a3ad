#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "model/history/events.hpp"

namespace peakproof {

/// The workloads of those of `pods` that have one of the addresses. A bare pod counts as "".
std::set<std::string> workloads_at(const std::set<std::string>& addresses, auto&& pods) {
    std::set<std::string> workloads;
    for (const PodState& pod : pods) {
        if (addresses.contains(pod.ip)) workloads.insert(pod.workload);
    }
    return workloads;
}

/// Open connections ignore a change of Service, and nothing shows who holds one. But a workload's pods behave alike,
/// so those that never came to a gateway are taken to be going round it.
struct Interception {
    /// Not all, since a pod in ten may simply have made no call.
    static constexpr double least_share = 0.9;

    std::set<std::string> workloads;  ///< Those of which some pod came to the gateway.
    std::int64_t ready = 0;           ///< Their Ready pods.
    std::int64_t seen = 0;            ///< The part of `ready` that came.

    /// `pods` holds one state of each.
    Interception(const std::set<std::string>& clients, auto&& pods) : workloads(workloads_at(clients, pods)) {
        for (const PodState& pod : pods) {
            if (!pod.ready || pod.terminating || !workloads.contains(pod.workload)) continue;
            ++ready;
            seen += clients.contains(pod.ip) ? 1 : 0;
        }
    }

    bool enough() const { return static_cast<double>(seen) >= least_share * static_cast<double>(ready); }
};

}  // namespace peakproof
