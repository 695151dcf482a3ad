#include "checks/connection_growth.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

namespace peakproof {
namespace {

constexpr Duration limit_seen_within = 2s;  ///< Limits are read once a second.
constexpr Duration growth_window = 10s;     ///< Long enough for a pool to fill, and shorter than an HPA's cycle.
constexpr Duration seen_late = 1s;          ///< A refusal may be logged before a watch or a sample shows its cause.
constexpr double clear_growth = 1.25;       ///< A pod's sessions come and go by less.

/// One owner's sessions at one time.
struct Holding {
    std::int64_t sessions = 0;
    std::int64_t pods = 0;

    double each() const { return ratio(sessions, pods).value_or(0); }
};

const ConnectionCount& count_at(const LimitUsage& usage, Duration at) {
    const auto next = std::ranges::upper_bound(usage.counts, at, {}, &ConnectionCount::at);
    return next == usage.counts.begin() ? *next : *std::prev(next);
}

std::int64_t sessions_of(const ConnectionCount& count, std::size_t owner) {
    return owner < count.by_owner.size() ? count.by_owner[owner] : 0;
}

// A pod that was still starting had yet to open its pool, so it counts as one that came later.
Holding holding_before(const LimitUsage& usage, std::size_t owner, Duration at) {
    const auto had_started_up = [&](const Pod& pod) {
        return pod.ready && *pod.ready <= at && !(pod.gone && *pod.gone <= at);
    };
    return {sessions_of(count_at(usage, at), owner),
            std::ranges::count_if(usage.owners[owner].workload->pods, had_started_up)};
}

/// The last time in the window before `at` at which the count was at its lowest.
Duration growth_began(const LimitUsage& usage, Duration at) {
    Duration began = std::max(at - growth_window, usage.counts.front().at);
    for (const auto& count : usage.counts) {
        if (count.at > began && count.at < at && count.used < count_at(usage, began).used) began = count.at;
    }
    return began;
}

std::string as_pods_came(const Workload& workload, const Holding& before, Duration at) {
    if (workload.rolling(at) || workload.rolling(at + seen_late)) return ", during a rollout of " + workload.name;
    if (workload.states.empty()) return fmt::format(", as {} started", workload.name);
    const auto now = workload.census(at + seen_late);
    if (now.replicas <= before.pods)
        return fmt::format(", as new pods of {} started before the old ones had gone", workload.name);
    return fmt::format(", as {} took {} from {} to {} pods", workload.autoscaler.empty() ? "scaling" : "the HPA",
                       workload.name, before.pods, now.replicas);
}

/// The faults in force at `at` for which `grew_since` holds of their start, as in " while latency was in force".
std::string while_faults_held(const Evidence& evidence, Duration at, const auto& grew_since) {
    std::vector<std::string> faults;
    for (const auto& entry : evidence.scenario().faults) {
        const auto span = evidence.fault(entry.name);
        // One with no length, such as a rollout, changes the pods and not what each holds.
        if (!span || !entry.part->needs_length() || !span->widened(seen_late, seen_late).contains(at)) continue;
        if (grew_since(span->from - seen_late)) faults.push_back(entry.name);
    }
    if (faults.empty()) return "";
    return fmt::format(" while {} {} in force", fmt::join(faults, " and "), faults.size() > 1 ? "were" : "was");
}

std::string as_pools_filled(const Evidence& evidence, const LimitUsage& usage, std::size_t owner, Holding before,
                            const Holding& now, Duration at) {
    const auto grew_from = [&](const Holding& then) {
        return then.pods > 0 && now.each() >= std::max(then.each() * clear_growth, then.each() + 1);
    };
    const auto faults = while_faults_held(evidence, at, [&](Duration start) {
        const auto then = holding_before(usage, owner, start);
        if (grew_from(then) && (before.pods == 0 || then.each() < before.each())) before = then;
        return grew_from(then);
    });
    if (!grew_from(before)) return "";
    return fmt::format(", as each pod of {} went from {:.0f} to {:.0f} connections{}", usage.owners[owner].name,
                       before.each(), now.each(), faults);
}

// Behind the gateway of a fault on the database, every session has the gateway's address.
std::string as_untraced_grew(const Evidence& evidence, const LimitUsage& usage, const ConnectionCount& low,
                             const ConnectionCount& high, Duration at) {
    const auto untraced_in = [&](const ConnectionCount& count) {
        std::int64_t sessions = 0;
        for (std::size_t owner = 0; owner < usage.owners.size(); ++owner)
            sessions += usage.owners[owner].workload == nullptr ? sessions_of(count, owner) : 0;
        return sessions;
    };
    const auto grew_since = [&](Duration start) {
        return static_cast<double>(untraced_in(high)) >
               static_cast<double>(untraced_in(count_at(usage, start))) * clear_growth;
    };
    return fmt::format(", as untraced sessions went from {} to {}{}", untraced_in(low), untraced_in(high),
                       while_faults_held(evidence, at, grew_since));
}

}  // namespace

std::string occasion_of_shortage(const Evidence& evidence, const LimitUsage& usage, Duration at) {
    const auto* period = usage.period_at(at);
    if (period != nullptr && period->imposed && at - period->span.from < limit_seen_within)
        return fmt::format(", when {} fell to {}", usage.limit_name, period->limit);

    const auto began = growth_began(usage, at);
    const auto& low = count_at(usage, began);
    const auto* high = &count_at(usage, at);
    for (const auto& count : usage.counts) {
        if (Span{at, at + seen_late}.contains(count.at) && count.used > high->used) high = &count;
    }
    if (high->used <= low.used) return "";
    const auto growth = [&](std::size_t owner) { return sessions_of(*high, owner) - sessions_of(low, owner); };
    const auto owner = std::ranges::max(std::views::iota(std::size_t{0}, usage.owners.size()), {}, growth);
    const auto* workload = usage.owners[owner].workload;
    if (workload == nullptr) return as_untraced_grew(evidence, usage, low, *high, at);

    const auto before = holding_before(usage, owner, began);
    const Holding now{sessions_of(*high, owner),
                      std::max(workload->census(at).total(), workload->census(at + seen_late).total())};
    // What the new pods would have added, had each held as much as the old ones did.
    const double by_new_pods = static_cast<double>(now.pods - before.pods) * before.each();
    if (now.pods > before.pods && (before.pods == 0 || 2 * by_new_pods >= static_cast<double>(growth(owner))))
        return as_pods_came(*workload, before, at);
    return as_pools_filled(evidence, usage, owner, before, now, at);
}

}  // namespace peakproof
