#pragma once

// Where requests waited, and who calls whom, from looks at the pods' sockets.

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checks/evidence/workloads.hpp"

namespace peakproof::inline facts {

/// One look at a pod that had become Ready and was not leaving. It points into the history.
struct PodLook {
    Duration at;
    const Pod* pod = nullptr;
    const PodSockets::Reading* seen = nullptr;

    std::int64_t inside() const { return seen->unread + seen->in_hand; }
};

/// A workload's calls to one place, as means for one of its pods.
struct Callee {
    std::string name;
    std::string service;   ///< Empty where the calls go straight to an address.
    std::string workload;  ///< Empty where no pod is known to answer them.
    double open = 0;
    double waiting = 0;  ///< Less those that also wait at rest, as a long poll does.
    Duration call_time{};
    std::int64_t calls_seen = 0;  ///< Waiting ones, over all looks, from which `call_time` comes.
};

/// What one of a workload's pods held, as means over a span.
struct Inside {
    double unread = 0;
    double in_hand = 0;
    std::vector<Callee> callees;  ///< The one most waited for comes first.

    double requests() const { return unread + in_hand; }
    double waiting() const;
};

class Waits {
public:
    Waits(const History& history, const Workloads& workloads);

    /// So it is on a user's cluster, whose sockets cannot be read.
    bool empty() const { return looks_.empty(); }
    /// In time order.
    std::span<const PodLook> looks(const std::string& workload, Span span) const;
    /// Unset if no pod of the workload was seen then.
    std::optional<Inside> during(const std::string& workload, Span span) const;
    /// The names of all that a workload was seen to call, directly or through others.
    std::set<std::string> reached_from(const std::string& workload) const;

private:
    std::map<std::string, Callee> callees_in(std::span<const PodLook> looks) const;

    Duration load_began_;
    std::map<std::string, std::vector<PodLook>> looks_;  ///< By workload.
    std::map<ObjectRef, Callee> places_;
};

}  // namespace peakproof::inline facts
