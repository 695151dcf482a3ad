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

/// Pods that may run at once, and the connections that there are for them.
struct Room {
    struct Client {
        std::string name;
        std::int64_t pods = 0;
        std::int64_t held = 0;  ///< The most that the run saw one of them hold.
    };

    std::vector<Client> clients;
    std::int64_t others = 0;  ///< Sessions traced to no workload.
    std::int64_t most = 0;    ///< What all may take together.
    std::int64_t usable = 0;
};

inline constexpr Share usual_headroom{0.05};

/// The most sessions that leave the headroom, and one login more.
std::int64_t room_in(const LimitUsage& usage, const LimitPeriod& period, Share headroom);

/// The greatest demand, against its limit, from the pods that really ran.
Demand greatest_demand(const LimitUsage& usage);

/// The greatest demand had the same run happened at maximum replicas. Unset if it did.
std::optional<Demand> demand_at_maximum(const LimitUsage& usage, const Workloads& workloads);

/// The workload that could hold the most connections.
const ConnectionOwner* largest_owner(const LimitUsage& usage);

/// Whether the rollouts of other workloads that the run had are taken to come at the same time.
enum class Rollouts { together, in_turn };

/// What a workload's pools must fit, to keep the headroom under every limit seen: at maximum replicas, and through a
/// rollout in which no old pod has gone before the last new one starts.
std::vector<Room> rooms_for(const std::vector<LimitUsage>& usages, const Workload& workload, Share headroom,
                            Rollouts rollouts);

/// The most that one pod of the workload may hold in those, beside what the others were seen to. It may be zero.
std::int64_t safe_pool(const std::vector<LimitUsage>& usages, const Workload& workload, Share headroom);

/// The clients whose pools the manifests state, at maximum replicas and then with the pods of a rollout.
std::vector<Room> stated_rooms(const PredictedBudget& budget,
                               std::optional<std::int64_t> PredictedBudget::Workload::* in_rollout, std::int64_t most,
                               std::int64_t usable);

}  // namespace peakproof::inline facts
