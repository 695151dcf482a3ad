#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "support/units.hpp"

namespace peakproof::lab {

/// What the kernel has counted for one container. Times and counts run from its start.
struct CgroupCounters {
    Duration cpu{};
    std::optional<std::int64_t> periods, throttled;  ///< Of its CPU limit's enforcement.
    std::int64_t working_set = 0;                    ///< As the kubelet has it: all but the idle page cache.
    std::optional<std::int64_t> anonymous;           ///< The part that the kernel cannot take back.
    std::optional<std::int64_t> oom_kills;
};

/// Gives the text of one of a cgroup's files, or nothing. On cgroup v1 it lies under `controller`.
using CgroupFile = std::function<std::optional<std::string>(const std::string& controller, const std::string& name)>;

/// On either version of cgroups. Unset if the container has gone.
std::optional<CgroupCounters> read_counters(const CgroupFile& file);

}  // namespace peakproof::lab
