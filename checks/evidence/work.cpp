#include "checks/evidence/work.hpp"

#include "checks/requirements.hpp"
#include "model/history/latest.hpp"

namespace peakproof::inline facts {

namespace {

/// The usual time between two commits on a partition.
Duration commit_interval(const std::vector<const Timed<LagSample>*>& samples) {
    std::map<std::int64_t, std::pair<std::optional<std::int64_t>, Duration>> last_commits;
    std::vector<Duration> intervals;
    for (const auto* sample : samples) {
        for (const auto& partition : sample->partitions) {
            auto& [offset, at] =
                last_commits.try_emplace(partition.partition, partition.committed, sample->at).first->second;
            if (std::exchange(offset, partition.committed) != partition.committed)
                intervals.push_back(sample->at - std::exchange(at, sample->at));
        }
    }
    std::ranges::sort(intervals);
    return intervals.empty() ? Duration{} : intervals[intervals.size() / 2];
}

}  // namespace

void WorkSource::describe(Fields& fields) {
    fields.optional("group", group, "The workers' consumer group.");
    fields.optional("topic", topic, "The topic that it reads.");
    fields.optional("completed", completed, "A running total of finished work.");
    fields.optional("backlog", backlog, "The work that waits, where the queue is not Kafka.");
    fields.demand(group.empty() == topic.empty(), "group", "`group` and `topic` go together");
    fields.demand(group.empty() || !backlog, "backlog", "give either `backlog`, or `group` and `topic`");
}

void WorkSource::demand_whole(Fields& fields) const {
    fields.demand(whole(), "group", "give `group` and `topic`, or `completed` and `backlog`");
}

void WorkSource::declare(const Scenario& scenario, Needs& needs) const {
    if (!group.empty()) observe_lag(scenario, needs, group, topic);
    if (completed) completed->declare(scenario, needs);
    if (backlog) backlog->declare(scenario, needs);
}

Work work_by_commits(const std::vector<const Timed<LagSample>*>& samples) {
    Work work;
    work.slack = std::max(work.slack, commit_interval(samples));
    for (const auto* sample : samples) {
        std::int64_t committed = 0;
        for (const auto& partition : sample->partitions) committed += partition.committed.value_or(partition.low);
        work.done.add(sample->at, static_cast<double>(committed));
        work.waiting.add(sample->at, static_cast<double>(waiting_messages(*sample)));
        work.partitions = std::ssize(sample->partitions);
    }
    return work;
}

}  // namespace peakproof::inline facts
