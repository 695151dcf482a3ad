#pragma once

#include <cstdint>
#include <string>

#include <boost/describe.hpp>

namespace peakproof {

// clang-format off
/// What a user edits. Histories and verdict.json give these by name: add freely, never rename.
BOOST_DEFINE_ENUM_CLASS(Setting,
    pool_size, min_replicas, max_replicas, autoscaler_target, autoscaler_target_type, scale_down_window,
    readiness_probe, liveness_probe, startup_probe, pre_stop, memory_limit, topology_spread,
    partitions, retention, maxmemory, maxmemory_policy, maxclients, grace_period, cpu_limit,
    cpu_request, replicas, pool_overflow, processes, threads, memory_request, max_surge, disruption_budget,
    scale_up)
// clang-format on

/// Where the user's files set something.
struct StatedAt {
    std::string key;  ///< As the user knows it, such as "DB_POOL_SIZE" or "resources.limits.cpu".
    std::string file;
    std::int64_t line = 0;  ///< Zero where it is not known.
};

}  // namespace peakproof
