#pragma once

// What a GO needs of the run as a whole, whatever its checks.

#include <set>
#include <vector>

#include "checks/evidence/delivery.hpp"
#include "checks/evidence/workloads.hpp"

namespace peakproof::inline facts {

struct FaultResult {
    std::string name;
    std::string type;
    std::optional<Duration> applied, observed, reverted;
    std::string effect;  ///< How it was seen to work.
    std::vector<std::string> missed;
};

FaultResult fault_result(const History& history, const FaultEntry& entry);

/// Something that a GO needs, and the run lacks.
struct Lack {
    std::string name;  ///< "load/shoppers"
    Doubt doubt;
    json::object figures;
};

/// Why the run is not whole, if it is not.
std::optional<Doubt> stopped_early(const History& history);

/// A Job that the load began beside, and that turned out to be one that ends.
struct LateJob {
    Duration ended;
    Doubt doubt;
};

/// The last to end.
std::optional<LateJob> late_job(const History& history);

/// When one of peakproof's own pods went, in a run that then stopped. Calls fail once a gateway has gone.
std::optional<Duration> own_pod_lost(const History& history);

/// Empty for a clean run. `sources` are those that the checks read.
std::vector<Lack> missing_evidence(const Run& run, const Workloads& workloads, const std::vector<Delivery>& loads,
                                   const std::set<SourceId>& sources);

/// The hosts outside a lab cluster that pods tried, and were refused.
std::set<std::string> outside_hosts(const History& history);

}  // namespace peakproof::inline facts
