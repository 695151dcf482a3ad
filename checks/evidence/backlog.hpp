#pragma once

#include <map>
#include <string>
#include <vector>

#include "checks/evidence/run.hpp"
#include "checks/evidence/timeline.hpp"

namespace peakproof::inline facts {

/// A consumer group's lag on one topic, over all partitions.
struct Lag {
    Duration at{};
    const LagSample* sample = nullptr;
    std::int64_t produced = 0;  ///< Since the load began.
    std::int64_t messages = 0;
    Duration age{};
    std::int32_t oldest_partition = 0;
    bool known = true;  ///< If not, `messages` and `age` leave out some partition.
};

struct Backlog {
    struct Peak {
        std::int64_t messages = 0;
        Duration age{};
    };

    std::vector<Lag> lags;  ///< From the last sample before the load.
    std::map<std::int32_t, Peak> by_partition;
    bool ever_committed = false;
    std::optional<Duration> expired;  ///< When retention first removed messages that had not been consumed.
};

Backlog backlog_of(const History& history, const std::string& group, const std::string& topic);

/// Whether all that `target` held had been committed by `later`.
bool caught_up(const LagSample& later, const LagSample& target);

/// What the run put on the topic, and when the group had worked through it.
struct Drain {
    std::int64_t delivered = 0;
    Duration from{};
    std::optional<Duration> done;
    Duration last_behind{};
};

/// For a backlog with at least one sample.
Drain drain_of(const Run& run, const Backlog& backlog, const std::string& topic);

}  // namespace peakproof::inline facts
