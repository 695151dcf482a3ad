#pragma once

#include <string>
#include <vector>

#include "checks/evidence/connections.hpp"

namespace peakproof::inline facts {

/// The connections that pods would hold with every pool full, against those usable.
struct Demand {
    struct Term {
        const ConnectionOwner* owner = nullptr;
        Census pods;
    };

    std::vector<Term> terms;
    std::int64_t others = 0;  ///< Sessions traced to no workload.
    const LimitPeriod* period = nullptr;
    bool rolling = false;

    std::int64_t wanted() const;
    std::string arithmetic() const;  ///< "web (24 + 6 surge) × 20 + worker 4 × 10 = 640 wanted, 370 usable"
};

/// The most sessions that leave the headroom, and one login more.
std::int64_t room_in(const LimitUsage& usage, const LimitPeriod& period, Share headroom);

/// The greatest demand, against its limit, from the pods that really ran.
Demand greatest_demand(const LimitUsage& usage);

/// The greatest demand had the same run happened at maximum replicas. Unset if it did.
std::optional<Demand> demand_at_maximum(const LimitUsage& usage, const Workloads& workloads);

/// The workload that could hold the most connections.
const ConnectionOwner* largest_owner(const LimitUsage& usage);

/// The largest pool for a workload that keeps the headroom under every limit seen: at maximum replicas, and through a
/// rollout in which no old pod has gone before the last new one starts. It may be zero.
std::int64_t safe_pool(const std::vector<LimitUsage>& usages, const Workload& workload, Share headroom);

}  // namespace peakproof::inline facts
