#include "checks/evidence/budget.hpp"

#include <cmath>
#include <limits>

#include <fmt/ranges.h>

namespace peakproof::inline facts {
namespace {

std::int64_t scaled(std::int64_t count, double factor) {
    return static_cast<std::int64_t>(std::ceil(static_cast<double>(count) * factor - 1e-9));
}

std::int64_t untraced(const LimitUsage& usage) {
    std::int64_t most = 0;
    for (const auto& count : usage.counts) {
        std::int64_t sessions = 0;
        for (std::size_t index = 0; index < count.by_owner.size(); ++index) {
            sessions += usage.owners[index].workload == nullptr ? count.by_owner[index] : 0;
        }
        most = std::max(most, sessions);
    }
    return most;
}

Demand demand_of(const LimitUsage& usage, const LimitPeriod& period, std::int64_t others,
                 const std::function<Census(const Workload&)>& pods_of) {
    Demand demand{.others = others, .period = &period};
    for (const auto& owner : usage.owners) {
        if (owner.workload != nullptr && owner.peak > 0) demand.terms.push_back({&owner, pods_of(*owner.workload)});
    }
    std::ranges::stable_sort(demand.terms, std::greater(), [](const auto& term) { return term.owner->peak; });
    return demand;
}

void keep_greater(std::optional<Demand>& greatest, Demand demand) {
    const auto pressure = [](const Demand& each) {
        return ratio(each.wanted(), std::max<std::int64_t>(1, each.period->usable)).value_or(0);
    };
    if (!greatest || pressure(demand) > pressure(*greatest)) greatest = std::move(demand);
}

Census fullest(const Workload& workload, Span span) {
    Census most;
    for (const Duration at : workload.changes(span)) {
        if (const auto census = workload.census(at); census.total() > most.total()) most = census;
    }
    return most;
}

// The watch lags, so a rollout may seem to overlap a limit that followed it.
std::optional<Span> rollout_in(const Workload& workload, const LimitPeriod& period) {
    constexpr Duration longest_watch_lag = 2s;
    for (const Span rollout : workload.rollouts) {
        if (rollout.shared_with(period.span) > std::min(longest_watch_lag, rollout.length() / 2)) return rollout;
    }
    return std::nullopt;
}

std::int64_t most_replicas(const Workload& workload, Span span) {
    std::int64_t most = 0;
    for (const Duration at : workload.changes(span)) most = std::max(most, workload.census(at).replicas);
    return most;
}

std::int64_t most_pods_in_rollout(const Workload& workload, Span whole) {
    const auto* state = workload.states.empty() ? nullptr : workload.states.back();
    // Terminating pods do not count against a Deployment's surge, even a surge of zero.
    const bool one_for_one = state == nullptr || (state->kind != "Deployment" && state->max_surge == "0");
    return std::max(workload.max_replicas() * (one_for_one ? 1 : 2), fullest(workload, whole).total());
}

}  // namespace

std::int64_t Demand::wanted() const {
    std::int64_t total = others;
    for (const auto& term : terms) total += term.pods.total() * term.owner->pool;
    return total;
}

std::string Demand::arithmetic() const {
    std::vector<std::string> parts;
    for (const auto& [owner, pods] : terms) {
        auto count = std::to_string(pods.replicas);
        if (pods.surge > 0) count += fmt::format(" + {} surge", pods.surge);
        if (pods.terminating > 0) count += fmt::format(" + {} terminating", pods.terminating);
        if (pods.total() > pods.replicas) count = fmt::format("({})", count);
        if (pods.total() > 0) parts.push_back(fmt::format("{} {} × {}", owner->name, count, owner->pool));
    }
    if (others > 0) parts.push_back(fmt::format("{} untraced", others));
    return fmt::format("{} = {} wanted, {} usable", fmt::join(parts, " + "), format_count(wanted()),
                       format_count(period->usable));
}

std::int64_t room_in(const LimitUsage& usage, const LimitPeriod& period, Share headroom) {
    const auto own = usage.most(&ConnectionCount::own);
    return std::min(period.usable - scaled(period.usable, headroom.fraction), period.capacity - own - 1);
}

Demand greatest_demand(const LimitUsage& usage) {
    const auto others = untraced(usage);
    std::optional<Demand> greatest;
    for (const auto& period : usage.periods) {
        std::vector<Duration> times{period.span.from};
        for (const auto& owner : usage.owners) {
            if (owner.workload != nullptr) times.append_range(owner.workload->changes(period.span));
        }
        std::ranges::sort(times);
        for (const Duration at : times) {
            auto demand =
                demand_of(usage, period, others, [&](const Workload& workload) { return workload.census(at); });
            demand.rolling =
                std::ranges::any_of(demand.terms, [&](const auto& term) { return term.owner->workload->rolling(at); });
            keep_greater(greatest, std::move(demand));
        }
    }
    return greatest.value();
}

std::optional<Demand> demand_at_maximum(const LimitUsage& usage, const Workloads& workloads) {
    const Span whole{usage.counts.front().at, Duration::max()};
    // Untraced sessions may belong to any autoscaled workload that has none traced to it, and so grow with it.
    double growth = 1;
    for (const auto& [name, workload] : workloads) {
        if (workload.autoscaler.empty() || std::ranges::contains(usage.owners, &workload, &ConnectionOwner::workload))
            continue;
        growth = std::max(growth, ratio(workload.max_replicas(), most_replicas(workload, whole)).value_or(0));
    }
    const auto others = untraced(usage);
    std::optional<Demand> greatest;
    for (const auto& period : usage.periods) {
        bool untested = others > 0 && growth > 1;
        bool rolling = false;
        auto demand = demand_of(usage, period, scaled(others, growth), [&](const Workload& workload) {
            const auto rollout = rollout_in(workload, period);
            const auto reached = most_replicas(workload, rollout.value_or(whole));
            untested = untested || reached < workload.max_replicas();
            rolling = rolling || rollout;
            const auto seen = rollout ? fullest(workload, *rollout) : Census{};
            const double factor = ratio(workload.max_replicas(), reached).value_or(0);
            return Census{workload.max_replicas(), scaled(seen.surge, factor), scaled(seen.terminating, factor)};
        });
        demand.rolling = rolling;
        if (untested) keep_greater(greatest, std::move(demand));
    }
    return greatest;
}

const ConnectionOwner* largest_owner(const LimitUsage& usage) {
    const auto reach = [](const ConnectionOwner& owner) {
        return owner.workload != nullptr ? owner.pool * owner.workload->max_replicas() : 0;
    };
    const auto largest = std::ranges::max_element(usage.owners, {}, reach);
    return largest != usage.owners.end() && reach(*largest) > 0 ? &*largest : nullptr;
}

std::vector<Room> rooms_for(const std::vector<LimitUsage>& usages, const Workload& workload, Share headroom,
                            Rollouts rollouts) {
    std::vector<Room> rooms;
    for (const auto& usage : usages) {
        const Span whole{usage.counts.front().at, Duration::max()};
        const auto others = untraced(usage);
        for (const auto& period : usage.periods) {
            const auto demand = demand_of(usage, period, others, [&](const Workload& each) {
                const bool rolls = (rollouts == Rollouts::together && rollout_in(each, period)) ||
                                   (&each == &workload && !period.imposed);
                return Census{rolls ? most_pods_in_rollout(each, whole) : each.max_replicas()};
            });
            Room room{{}, others, room_in(usage, period, headroom), period.usable};
            for (const auto& [owner, pods] : demand.terms) {
                if (pods.total() > 0) room.clients.push_back({owner->name, pods.total(), owner->pool});
            }
            if (std::ranges::contains(room.clients, workload.name, &Room::Client::name))
                rooms.push_back(std::move(room));
        }
    }
    return rooms;
}

std::int64_t safe_pool(const std::vector<LimitUsage>& usages, const Workload& workload, Share headroom) {
    auto safe = std::numeric_limits<std::int64_t>::max();
    for (const auto& room : rooms_for(usages, workload, headroom, Rollouts::together)) {
        auto left = room.most - room.others;
        for (const auto& client : room.clients) left -= client.name == workload.name ? 0 : client.pods * client.held;
        safe = std::min(safe, left / std::ranges::find(room.clients, workload.name, &Room::Client::name)->pods);
    }
    return std::max<std::int64_t>(0, safe);
}

std::vector<Room> stated_rooms(const PredictedBudget& budget,
                               std::optional<std::int64_t> PredictedBudget::Workload::* in_rollout, std::int64_t most,
                               std::int64_t usable) {
    std::vector<Room> rooms;
    for (const auto stage : {&PredictedBudget::Workload::peak_pods, in_rollout}) {
        auto& room = rooms.emplace_back(Room{.most = most, .usable = usable});
        for (const auto& client : budget.workloads) {
            // A workload is listed once for each of its pools.
            if (client.pool && client.*stage > 0 &&
                !std::ranges::contains(room.clients, client.name, &Room::Client::name))
                room.clients.push_back({client.name, *(client.*stage)});
        }
    }
    return rooms;
}

}  // namespace peakproof::inline facts
