#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history/events.hpp"

namespace peakproof {

/// How a container's memory moved under steady load.
struct MemoryTrend {
    ContainerStarted container;
    Duration watched{};  ///< For how long the load had been steady in its life.
    Duration until{};
    std::int64_t held = 0;
    double bytes_a_second = 0;  ///< Zero unless it was still climbing, and not slowing down.

    /// When it would reach its limit, counted from when the load became steady.
    std::optional<Duration> lasts() const;
};

/// Follows the memory of containers that have a limit. The conductor and the verdict both go by it, and it keeps only
/// the last stretch of each container. Give it the events of the load phase, in time order.
class MemoryTrends {
public:
    /// A shorter stretch cannot tell a climb from a step.
    static constexpr Duration shortest = 24s;

    explicit MemoryTrends(Duration at_least = shortest) : at_least_(at_least) {}

    void add(const ContainerStarted& container);
    void add(const ContainerEnded& ended);
    void add(const LoadWindow& window);
    /// A pod under a fault's memory pressure gives up its caches, and takes them back afterwards.
    void add(const PlannedOutage& outage);
    void add(const ContainerUsage& usage, Duration at);

    /// For each container of each workload, that of the pod which was watched longest.
    std::vector<MemoryTrend> trends() const;
    /// Those that would reach their limit within this time, the soonest first.
    std::vector<MemoryTrend> ending_within(Duration peak) const;

private:
    struct Sample {
        Duration at;
        std::int64_t bytes;
    };
    struct Life {
        ContainerStarted container;
        std::optional<Duration> steady_from;
        std::deque<Sample> samples;
    };
    using ByContainer = std::map<std::pair<std::string, std::string>, MemoryTrend>;

    void keep_if_longest(const Life& life, ByContainer& longest) const;

    Duration at_least_;
    std::map<std::string, Life> lives_;  ///< By id.
    ByContainer over_;
    std::set<std::string> pressed_pods_;
    std::map<std::pair<std::string, std::string>, std::int64_t> highest_rates_;  ///< By load and tag.
    std::optional<Duration> last_busy_;
};

}  // namespace peakproof
