#include "checks/evidence/backlog.hpp"

#include "checks/evidence/load.hpp"

namespace peakproof::inline facts {
namespace {

using kafka::PartitionLag;

PartitionLag partition_in(const LagSample& sample, std::int32_t number) {
    const auto& partitions = sample.partitions;
    const auto place = static_cast<std::size_t>(number);
    if (place < partitions.size() && partitions[place].partition == number) return partitions[place];
    const auto found = std::ranges::find(partitions, number, &PartitionLag::partition);
    return found != partitions.end() ? *found : PartitionLag{.partition = number};
}

void add_partition(Backlog& backlog, Lag& lag, const PartitionLag& now, const PartitionLag& before) {
    lag.produced += now.end - before.end;
    if (now.committed && *now.committed < now.low && now.low > before.low && !backlog.expired) backlog.expired = lag.at;
    if (!now.committed && now.end == before.end) return;
    const auto messages = now.waiting();
    // With no commit, only this run's own messages are surely waiting: the group may have skipped older ones.
    const bool countable = now.committed || (backlog.ever_committed && now.low >= before.end);
    if (!countable || (messages > 0 && !now.oldest_age)) lag.known = false;
    if (!countable) return;
    const Duration age = messages > 0 ? now.oldest_age.value_or(Duration{}) : Duration{};
    lag.messages += messages;
    if (age > lag.age) {
        lag.age = age;
        lag.oldest_partition = now.partition;
    }
    auto& peak = backlog.by_partition[now.partition];
    peak = {std::max(peak.messages, messages), std::max(peak.age, age)};
}

}  // namespace

Backlog backlog_of(const History& history, const std::string& group, const std::string& topic) {
    const Span whole = timeline(history);
    Backlog backlog;
    for (const auto& sample : history.all<LagSample>()) {
        if (sample.group != group || sample.topic != topic || sample.at > whole.to) continue;
        if (sample.at <= whole.from) backlog.lags.clear();
        backlog.lags.push_back({std::max(sample.at, whole.from), &sample});
        for (const auto& partition : sample.partitions) backlog.ever_committed |= partition.committed.has_value();
    }
    for (auto& lag : backlog.lags) {
        for (const auto& partition : lag.sample->partitions) {
            add_partition(backlog, lag, partition, partition_in(*backlog.lags.front().sample, partition.partition));
        }
    }
    return backlog;
}

bool caught_up(const LagSample& later, const LagSample& target) {
    return std::ranges::all_of(target.partitions, [&](const PartitionLag& goal) {
        const auto now = partition_in(later, goal.partition);
        return goal.end == goal.low || now.committed >= std::min(goal.end, now.end);
    });
}

Drain drain_of(const Run& run, const Backlog& backlog, const std::string& topic) {
    Drain drain;
    std::vector<std::string> producers;
    for (const auto& [name, load] : run.scenario.load) {
        if (!load.kafka || load.kafka->topic != topic) continue;
        producers.push_back(name);
        drain.delivered += sum_of(load_seconds(run.history, name), &LoadWindow::ok);
    }
    const auto& lags = backlog.lags;
    drain.from = load_span(run.history, producers).value_or(timeline(run.history)).to;
    auto target = std::ranges::find_if(
        lags, [&](const Lag& lag) { return lag.at >= drain.from && lag.produced >= drain.delivered; });
    if (target == lags.end()) --target;
    if (producers.empty()) drain.delivered = target->produced;
    // Old messages on a partition that this run never wrote to are not this run's backlog.
    LagSample goal = *target->sample;
    std::erase_if(goal.partitions, [&](const auto& partition) {
        return !partition.committed && target->known && !backlog.by_partition.contains(partition.partition);
    });
    for (auto lag = target; lag != lags.end() && !drain.done; ++lag) {
        if (lag->produced >= drain.delivered && caught_up(*lag->sample, goal)) {
            drain.done = std::max(lag->at, drain.from);
        } else {
            drain.last_behind = lag->at;
        }
    }
    return drain;
}

}  // namespace peakproof::inline facts
