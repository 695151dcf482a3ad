#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/fix_places.hpp"
#include "checks/outcome.hpp"
#include "checks/pool_advice.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

// A lazy pool stays small until queries slow down, which is when every pod opens the rest at once.
class PoolsFit : public Check {
public:
    void describe(Fields& /*fields*/) override {}

    std::string question() const override { return "Would the pools fit the database if they all filled?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        evidence.workloads();
        const auto rehearsed = evidence.rehearsed();
        const auto is_rehearsed = [&](const PredictedBudget::Workload& client) {
            return rehearsed.contains(client.name);
        };
        std::vector<std::string> fitting;
        for (const auto& budget : evidence.stated_budgets()) {
            const auto stated = budget.stated ? budget.stated : std::max(budget.peak, budget.surge);
            if (!stated || std::ranges::none_of(budget.workloads, is_rehearsed)) continue;
            const auto usable = usable_on(evidence, budget);
            if (!usable) continue;
            if (*stated > *usable) return unfilled(evidence, budget, *stated, *usable, figures);
            if (auto doubt = past_a_roles_limit(evidence, budget, figures)) return *doubt;
            // Otherwise some pool could not be read, and the rest prove nothing.
            if (budget.surge)
                fitting.push_back(
                    fmt::format("{} of {}'s {}", format_count(*stated), budget.database, format_count(*usable)));
        }
        if (fitting.empty())
            return Doubt{"nothing_to_judge", "no database's pools and limit could all be read from the manifests.",
                         "`peakproof audit` says what is missing."};
        return Held{fmt::format("at maximum replicas and surge, full pools would take {} usable connections",
                                fmt::join(fitting, ", and ")),
                    {std::ssize(fitting), 1, "database", "whose pools are stated"}};
    }

private:
    // The manifests speak for production, so the server that the run met counts only where they are silent.
    static std::optional<std::int64_t> usable_on(Evidence& evidence, const PredictedBudget& budget) {
        const auto& databases = evidence.scenario().databases;
        const auto named = databases.find(budget.database);
        // A throwaway server's limit is in the manifests, unless it is unknown.
        if (budget.usable || named == databases.end() || named->second.throwaway) return budget.usable;
        const auto usages = evidence.connections(budget.database);
        return usages ? std::optional(usages->front().periods.front().usable) : std::nullopt;
    }

    // On a copy, since a pass by the manifests does not rest on the sessions having been seen.
    static std::optional<Doubt> past_a_roles_limit(Evidence evidence, const PredictedBudget& budget, Figures& figures) {
        if (!evidence.scenario().databases.contains(budget.database)) return std::nullopt;
        for (const auto& usage : evidence.connections(budget.database).value_or(std::vector<LimitUsage>())) {
            if (!usage.is_own()) continue;
            auto own = budget;
            std::erase_if(own.workloads, [&](const PredictedBudget::Workload& client) {
                return !std::ranges::contains(usage.owners, client.name, &ConnectionOwner::name);
            });
            std::int64_t stated = 0;
            for (const auto& client : own.workloads) stated += client.pool.value_or(0) * client.surge_pods.value_or(0);
            if (stated <= usage.periods.front().usable) continue;
            auto doubt = unfilled(evidence, own, stated, usage.periods.front().usable, figures);
            doubt.details.push_back(fmt::format("That is {}.", usage.limit_name));
            return doubt;
        }
        return std::nullopt;
    }

    // To what db_connections would then ask: its usual headroom, while the old pods of a rollout linger.
    static std::vector<Fix> cuts_to_fit(const Evidence& evidence, const PredictedBudget& budget, std::int64_t usable) {
        constexpr std::int64_t own_sessions = 4;  // The observer's, the canary's and a fault's, and one login more.
        const auto headroom = std::llround(std::ceil(static_cast<double>(usable) * usual_headroom.fraction));
        const auto most = usable - std::max<std::int64_t>(own_sessions, headroom);
        return fit_pools(evidence, budget.database,
                         stated_rooms(budget, &PredictedBudget::Workload::terminating_pods, most, usable));
    }

    static Doubt unfilled(const Evidence& evidence, const PredictedBudget& budget, std::int64_t stated,
                          std::int64_t usable, Figures& figures) {
        std::vector<std::string> terms;
        for (const auto& client : budget.workloads) {
            if (!client.pool || client.surge_pods.value_or(0) == 0) continue;
            const auto pod = pools_of_a_pod(evidence, budget.database, client.name);
            terms.push_back(fmt::format("{} {} × {}", client.name, counted(*client.surge_pods, "pod"),
                                        pod.total() == client.pool ? pod.arithmetic() : std::to_string(*client.pool)));
        }
        figures.evidence = {{"database", budget.database}, {"stated", stated}, {"usable", usable}};
        const auto cuts = cuts_to_fit(evidence, budget, usable);
        return {
            "pools_unfilled",
            fmt::format("the pools may open {} connections to {}, which has {} usable, and the run did not fill them.",
                        format_count(stated), budget.database, format_count(usable)),
            fmt::format("{} To see what happens when they fill as they are, add a `latency` fault on the Service of {} "
                        "at maximum replicas.",
                        cuts.empty() ? "Make the pools smaller." : placed_words(cuts, evidence), budget.database),
            {fmt::format("At maximum replicas, in a rollout: {}.", fmt::join(terms, " + "))},
            {},
            cuts};
    }
};

}  // namespace

std::unique_ptr<Check> make_pools_fit() {
    return std::make_unique<PoolsFit>();
}

}  // namespace peakproof
