#include "forecast/database.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace peakproof::forecast {

DatabaseModel::DatabaseModel(std::string name, const Calibration& calibration, const std::list<Tier>& tiers,
                             Tier::Surroundings around)
    : name_(std::move(name)),
      measured_(calibration.databases.at(name_)),
      tiers_(tiers),
      around_(std::move(around)),
      unfaulted_(measured_.limits) {
    const auto& stated = around_.plan.max_connections;
    if (stated.contains(name_)) unfaulted_.max_connections = stated.at(name_);
    limit_to(std::nullopt);
    ConnectionsChanged changes{name_, true, {{"agent", "peakproof", "peakproof", limits_.datname, measured_.own}}};
    hold(others_, others_.wanted, changes);
    around_.recording.add(around_.now, std::move(changes));
    advance();
}

void DatabaseModel::limit_to(std::optional<std::int64_t> connections) {
    limits_ = unfaulted_;
    if (connections) limits_.database_limits[limits_.datname] = *connections;
    around_.recording.add(around_.now, limits_);
    at_rest_ = false;
}

void DatabaseModel::take(std::int64_t connections) {
    fault_.wanted = connections;
    at_rest_ = false;
}

std::int64_t DatabaseModel::capacity() const {
    const auto server = limits_.max_connections - limits_.server_reserved;
    const auto own_limit = limits_.database_limits.find(limits_.datname);
    return (own_limit != limits_.database_limits.end() ? std::min(server, own_limit->second) : server) - measured_.own;
}

std::int64_t DatabaseModel::usable() const {
    const auto reserved = around_.plan.scenario.databases.at(name_).reserved;
    return unfaulted_.max_connections - std::max(reserved, unfaulted_.server_reserved);
}

std::int64_t DatabaseModel::each_pod(const Tier& tier) const {
    if (!measured_.clients.contains(tier.name())) return 0;
    const auto& client = measured_.clients.at(tier.name());
    std::optional<std::int64_t> stated;
    for (const auto& budget : around_.plan.budgets) {
        const auto row = std::ranges::find(budget.workloads, tier.name(), &PredictedBudget::Workload::name);
        if (budget.database == name_ && row != budget.workloads.end()) stated = row->pool;
    }
    if (!stated) return client.held;
    // A pool that the run filled is taken to fill at any size. One that it did not may, with more work.
    const bool fills = client.held >= client.stated || past_proof_.contains(tier.name());
    const bool is_unchanged = stated == client.stated && client.held > *stated;
    return is_unchanged ? client.held : fills ? *stated : std::min(client.held, *stated);
}

void DatabaseModel::hold(Holder& holder, std::int64_t count, ConnectionsChanged& changes) {
    if (count == holder.held) return;
    total_ += count - std::exchange(holder.held, count);
    changes.groups.push_back(
        {holder.address, &holder == &fault_ ? "peakproof-fault" : "app", "", limits_.datname, count});
}

// Pods and holders are both in order of number, so one pass finds those that have come and gone.
void DatabaseModel::follow_pods(ConnectionsChanged& changes) {
    for (const auto& tier : tiers_) {
        const auto each = each_pod(tier);
        auto& holders = pods_[&tier];
        auto next = holders.begin();
        const auto release_before = [&](std::int64_t number) {
            for (; next != holders.end() && next->first < number; next = holders.erase(next))
                hold(next->second, 0, changes);
        };
        for (const auto& pod : tier.deployment().pods()) {
            if (each == 0 || !pod.has_started) continue;
            release_before(pod.number);
            if (next == holders.end() || next->first != pod.number)
                next = holders.emplace_hint(next, pod.number, Holder{.address = tier.address_of(pod.number)});
            next->second.wanted = each;
            hold(next->second, std::min(next->second.held, each), changes);
            ++next;
        }
        release_before(std::numeric_limits<std::int64_t>::max());
    }
}

void DatabaseModel::advance() {
    for (const auto& tier : tiers_) {
        const bool may_grow =
            around_.world.only_what_is_proven && tier.is_past_proof() && past_proof_.insert(tier.name()).second;
        if (may_grow || !tier.deployment().settled()) at_rest_ = false;
    }
    if (at_rest_) return;

    ConnectionsChanged changes{name_, true};
    follow_pods(changes);
    hold(fault_, std::min(fault_.held, fault_.wanted), changes);
    const auto room = capacity();
    std::int64_t all_wanted = 0;
    const auto let_in = [&](Holder& holder) {
        hold(holder, holder.held + std::clamp<std::int64_t>(room - total_, 0, holder.wanted - holder.held), changes);
        all_wanted += holder.wanted;
    };
    let_in(fault_);
    let_in(others_);
    for (const auto& tier : tiers_) std::ranges::for_each(std::views::values(pods_.at(&tier)), let_in);
    // The fault takes only what comes free.
    const auto refused = all_wanted - total_ - (fault_.wanted - fault_.held);
    if (!changes.groups.empty()) around_.recording.add(around_.now, std::move(changes));
    if (refused > 0 && around_.now >= next_refusal_) {
        has_refused_ = true;
        next_refusal_ = around_.now + 1s;
        around_.recording.add(around_.now,
                              LoginsRefused{name_, RefusalEvidence::server_log, refused, "too many connections"});
    }
    most_wanted_ = std::max(most_wanted_, all_wanted);
    tightest_ = std::max(tightest_, static_cast<double>(all_wanted) /
                                        static_cast<double>(std::max<std::int64_t>(1, std::min(usable(), room))));
    at_rest_ = total_ == all_wanted &&
               std::ranges::all_of(tiers_, [](const Tier& tier) { return tier.deployment().settled(); });
}

}  // namespace peakproof::forecast
