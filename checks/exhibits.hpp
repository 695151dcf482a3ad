#pragma once

// What checks hand to the reports, for their tables and charts, and to `fix`, for its sizes.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "checks/evidence/timeline.hpp"

namespace peakproof {

/// The steps of one scale-out. Each is unset if it never came.
struct ScaleUp {
    std::string workload;
    std::int64_t pods = 0;
    Duration load_rose{};
    std::optional<Duration> metric_showed, decided, asked, ready;
};

struct ConnectionBudget {
    struct Client {
        std::string name;
        std::int64_t peak = 0;
        std::optional<std::int64_t> pods, pool;  ///< Unset for sessions that were traced to no workload.
    };

    std::string database;
    std::vector<Client> clients;
    std::int64_t peak = 0;
    std::int64_t usable = 0;
    std::int64_t wanted = 0;  ///< With every pool full.
    std::int64_t usable_when_wanted = 0;
};

/// How a load fared against an SLO.
struct SloResult {
    std::string load;
    std::optional<Duration> p99;             ///< Its limit.
    std::optional<Duration> broken_latency;  ///< The highest of the latency limits that were broken.
    bool by_latency = false;                 ///< The failure that it leads with is one of those.
    double worst_share = 0;                  ///< Of requests that were bad, by that failure's limit.
};

/// How each new pod answered once it had reported Ready.
struct NewPods {
    struct Judged {
        std::string name, uid;
        bool served = false;
        std::optional<Span> failing;  ///< Set for those that the check blames.
    };

    std::vector<Judged> pods;
};

struct ConsumerLag {
    std::string group;
    std::string topic;
    std::optional<Duration> limit;
    std::optional<Duration> worked_off;  ///< When the largest backlog had been committed.
};

/// A workload whose pods could not keep up.
struct Shortage {
    std::string workload;
    std::int64_t pods = 0;
    std::optional<std::int64_t> enough;  ///< To serve the peak in comfort, where the run shows that.
};

/// A workload that had too few Ready pods for a time.
struct LostPods {
    std::string workload;
    std::int64_t usual = 0;
    std::int64_t lowest = 0;
    std::optional<std::int64_t> needed;
};

/// In items a second, up to a backlog's peak and from there to its lowest.
struct BacklogSlopes {
    double rise = 0;
    double fall = 0;
};

using Exhibit = std::variant<std::monostate, ScaleUp, ConnectionBudget, SloResult, NewPods, ConsumerLag, Shortage,
                             LostPods, BacklogSlopes>;

}  // namespace peakproof
