#pragma once

#include <map>
#include <string>

#include "checks/evidence/workloads.hpp"

namespace peakproof::report {

/// What one workload's sockets showed, added up over its pods.
struct SocketWaits {
    /// By the second of the timeline. A second in which no pod was looked at is absent.
    using Counts = std::map<std::int64_t, std::int64_t>;

    struct Calls {
        Counts open, waiting;
    };

    Counts unread, in_hand;
    std::map<std::string, Calls> calls;  ///< By the Service, workload or address that they go to.

    /// Over the seconds in which the workload was looked at.
    double mean(const Counts& counts) const;
    static std::int64_t most(const Counts& counts);
};

/// By workload. Empty where the cluster does not show sockets.
std::map<std::string, SocketWaits> socket_waits(const History& history, const Workloads& workloads);

}  // namespace peakproof::report
