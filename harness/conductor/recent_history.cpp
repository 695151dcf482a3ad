#include "harness/conductor/recent_history.hpp"

#include <ranges>

#include "model/history/history_tail.hpp"

namespace peakproof {
namespace {

constexpr Duration samples_kept_for = 5min;
/// Leaves two minutes of samples before a failure, for the strain that may excuse it.
constexpr Duration failures_seen_for = 3min;
/// A host's sample tells of the second before it, and the pods' events are fetched twice a second.
constexpr Duration time_to_hear = 1500ms;

template <class... Types>
bool is_any_of(const Event& event) {
    return (std::holds_alternative<Types>(event) || ...);
}

bool is_sample(const Event& event) {
    return is_any_of<Coverage, HostSample, LoadWindow, PodTraffic, GatewayWindow, AutoscalerState, ClusterEvent,
                     LoginsRefused, QueryCount, LagSample, RedisState, Transactions, PoolerState, WatchedKeys,
                     GaugeSample, ContainerUsage, DatabaseUsed, PodSockets>(event);
}

}  // namespace

void RecentHistory::add(Record record) {
    if (std::holds_alternative<HostSample>(record.event)) last_host_sample_ = record.at;
    if (const auto* window = std::get_if<LoadWindow>(&record.event))
        last_second_[window->load][record.source] = window->start;
    const Duration oldest = record.at - samples_kept_for;
    recent_.push_back(std::move(record));
    for (; recent_.front().at < oldest; recent_.pop_front()) forget(recent_.front());
}

void RecentHistory::forget(Record& record) {
    const auto* changed = std::get_if<ConnectionsChanged>(&record.event);
    if (changed == nullptr) {
        if (!is_sample(record.event)) kept_.push_back(std::move(record));
        return;
    }
    auto& sum = sessions_[changed->database];
    sum = {{changed->database, changed->full_view, std::move(sum.groups)}, record.at};
    const auto identity = [](const ConnectionGroup& group) {
        return std::tie(group.address, group.role, group.application, group.datname);
    };
    for (const auto& group : changed->groups) {
        std::erase_if(sum.groups, [&](const ConnectionGroup& old) { return identity(old) == identity(group); });
        if (group.count > 0) sum.groups.push_back(group);
    }
}

Span RecentHistory::judged() const {
    const Duration end = last_host_sample_ - time_to_hear;
    return {end - failures_seen_for, end};
}

bool RecentHistory::is_settled(const Record& record) const {
    if (std::holds_alternative<HostSample>(record.event)) return record.at <= last_host_sample_;
    const auto* window = std::get_if<LoadWindow>(&record.event);
    if (window == nullptr) return record.at <= judged().to;
    // An agent's last second may still lack some of its tags.
    const auto has_moved_on = [&](Duration last) { return last > window->start; };
    const auto agents = last_second_.find(window->load);
    return window->start + 1s <= judged().to && agents != last_second_.end() &&
           std::ranges::count_if(std::views::values(agents->second), has_moved_on) == agents_;
}

History RecentHistory::history() const {
    History history;
    for (const auto& record : kept_) add_record(history, record);
    for (const auto& sum : std::views::values(sessions_)) history.add<ConnectionsChanged>(sum.at, sum);
    for (const auto& record : recent_) {
        if (is_settled(record)) add_record(history, record);
    }
    return history;
}

}  // namespace peakproof
