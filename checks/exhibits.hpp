#pragma once

// What checks hand to the reports, for their tables and charts.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/units.hpp"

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

struct LatencyLimit {
    std::string load;
    Duration p99{};
};

struct ConsumerLag {
    std::string group;
    std::string topic;
    std::optional<Duration> limit;
    std::optional<Duration> worked_off;  ///< When the largest backlog had been committed.
};

using Exhibit = std::variant<std::monostate, ScaleUp, ConnectionBudget, LatencyLimit, ConsumerLag>;

}  // namespace peakproof
