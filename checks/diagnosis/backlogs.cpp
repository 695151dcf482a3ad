// Causes of a queue that falls behind.

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/gauge_endpoints.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// Whether a place holds the queue: Kafka's brokers, the RabbitMQ that a backlog names, or else a Redis.
bool holds_queue(const Inquiry& inquiry, const Callee& callee, bool on_kafka) {
    const auto& scenario = inquiry.evidence.scenario();
    const auto& queues = scenario.needs.queues;
    const auto on_rabbitmq = [](const SourceId& queue) { return queue.target.kind == rabbitmq_kind; };
    if (!on_kafka && !queues.empty() && std::ranges::all_of(queues, on_rabbitmq))
        return std::ranges::any_of(queues, [&](const auto& queue) { return inquiry.is_at(callee, queue.target.name); });
    if (!on_kafka)
        return std::ranges::any_of(scenario.redis, [&](const auto& redis) {
            return redis.first == callee.name || inquiry.is_at(callee, redis.second.url);
        });
    return scenario.kafka && std::ranges::any_of(broker_addresses(*scenario.kafka), [&](const HostPort& broker) {
               return inquiry.is_at(callee, broker.host);
           });
}

/// What came to each partition up to when the backlog was at its largest, and what was then waiting on it.
struct Partitions {
    std::int64_t count = 0;
    std::int64_t came = 0;
    std::int64_t waiting = 0;
    Duration at{};
    std::int32_t busiest = 0;
    std::int64_t came_to_busiest = 0;
    std::int64_t waiting_on_busiest = 0;
};

Partitions partitions_at(const Lag& start, const Lag& fullest) {
    Partitions found{std::ssize(fullest.sample->partitions), fullest.produced, fullest.messages, fullest.at};
    for (const auto& [now, before] : std::views::zip(fullest.sample->partitions, start.sample->partitions)) {
        if (now.end - before.end <= found.came_to_busiest) continue;
        found.busiest = now.partition;
        found.came_to_busiest = now.end - before.end;
        found.waiting_on_busiest = now.waiting();
    }
    return found;
}

std::optional<Cause> hot_partition(const ConsumerLag& lag, const Partitions& partitions) {
    // Keys that are spread by a hash give a partition within a few tenths of its share.
    constexpr double times_its_share = 1.7;
    constexpr double most_of_the_backlog = 0.8;
    const double share = ratio(partitions.came_to_busiest, partitions.came).value_or(0);
    if (share * static_cast<double>(partitions.count) < times_its_share ||
        ratio(partitions.waiting_on_busiest, partitions.waiting).value_or(0) < most_of_the_backlog)
        return std::nullopt;
    return Cause{
        .code = Code::hot_partition,
        .workload = lag.group,
        .words = fmt::format("{} of the messages on {} go to one of its {}", format_share(share), lag.topic,
                             counted(partitions.count, "partition")),
        .condition = "one partition took most of the messages",
        .chain = {fmt::format("Only one consumer can read partition {}, where {} waited.", partitions.busiest,
                              counted(partitions.waiting_on_busiest, "message"))},
        .fixes = {{.advice =
                       "Give the messages keys that spread, or split the hot key. More consumers will not help."}},
        .figures = {{"partition", partitions.busiest}, {"share", share}}};
}

/// No more than `most` workers can be of use.
Cause too_few(const Inquiry& inquiry, const std::string& workers, std::int64_t most) {
    const double pods = inquiry.pods(workers, inquiry.harm.opening);
    Cause cause{
        .code = Code::too_few_workers,
        .workload = workers,
        .words = fmt::format("work comes faster than {} of {} can do it", counted(std::llround(pods), "pod"), workers),
        .condition = workers + " could not keep up",
        .more_pods_help = true};
    Fix fix{.object = inquiry.evidence.object_of(workers), .advice = "Run more workers, or make each item cheaper."};
    if (inquiry.workloads.at(workers).autoscaler.empty()) {
        fix.setting = Setting::replicas;
        fix.from = std::int64_t{std::llround(pods)};
        if (const auto needed = inquiry.enough(pods))
            fix = {
                fix.object, fix.setting, fix.from, std::min(*needed, most), Bound::at_least, "make each item cheaper"};
    }
    cause.fixes = {fix};
    return cause;
}

std::optional<Cause> too_few_partitions(const Inquiry& inquiry, const ConsumerLag& lag, std::int64_t partitions,
                                        Duration fullest) {
    // The backlog must have gone on growing with every partition read, and not only until consumers had come.
    constexpr Duration time_to_rebalance = 5s;
    const auto& workers = inquiry.harm.entrance;
    const auto pods = inquiry.evidence.ready_replicas(workers).transform(
        [&](const Series& ready) { return ready.at(fullest - time_to_rebalance); });
    if (pods.value_or(0) < static_cast<double>(partitions)) return std::nullopt;
    Fix fix{ObjectRef::topic(lag.topic), Setting::partitions, partitions};
    fix.advice = "Give the topic more partitions and as many consumers, or make each message cheaper.";
    return Cause{.code = Code::too_few_partitions,
                 .workload = workers,
                 .words = fmt::format("messages come faster than the consumers of {}'s {} can do them", lag.topic,
                                      counted(partitions, "partition")),
                 .condition = lag.topic + " had too few partitions",
                 .chain = {fmt::format("{} has {}, and a partition has only one consumer, so more pods will not help.",
                                       workers, counted(std::llround(*pods), "pod"))},
                 .fixes = {fix},
                 .exhibit = Shortage{workers, partitions, inquiry.enough(static_cast<double>(partitions))}};
}

}  // namespace

std::string workers_of(const Inquiry& inquiry, const ConsumerLag* lag) {
    std::vector<std::string> found;
    for (const auto& name : std::views::keys(inquiry.workloads)) {
        const auto inside = inquiry.waits.during(name, inquiry.harm.whole);
        const auto is_the_queue = [&](const Callee& callee) {
            return callee.workload != name && holds_queue(inquiry, callee, lag != nullptr);
        };
        if (inside && std::ranges::any_of(inside->callees, is_the_queue)) found.push_back(name);
    }
    // Those that take the load are the producers.
    for (const auto& load : std::views::values(inquiry.evidence.scenario().load)) {
        if (load.http) std::erase(found, entrance_of(inquiry, *load.http));
    }
    return found.size() == 1 ? found.front() : "";
}

std::optional<Cause> follow_backlog(const Inquiry& inquiry, const ConsumerLag* lag) {
    std::optional<Partitions> partitions;
    if (const auto backlog = lag != nullptr ? inquiry.evidence.backlog(lag->group, lag->topic) : Known<Backlog>();
        lag != nullptr && backlog) {
        partitions = partitions_at(backlog->lags.front(), *std::ranges::max_element(backlog->lags, {}, &Lag::messages));
        if (auto cause = hot_partition(*lag, *partitions)) return cause;
    }
    const auto& workers = inquiry.harm.entrance;
    if (workers.empty()) return std::nullopt;
    if (auto cause = under_pressure(inquiry, workers)) return cause;
    if (auto cause = none_ready(inquiry, workers)) return cause;
    auto cause = cpu_limit_of(inquiry, workers);
    auto callees = inquiry.waits.during(workers, inquiry.harm.opening).value_or(Inside()).callees;
    std::erase_if(callees, [&](const Callee& callee) { return cause || holds_queue(inquiry, callee, lag != nullptr); });
    for (const auto& callee : callees) {
        if (auto slow = follow_call(inquiry, workers, callee)) return slow;
    }
    // Work that stands still is not short of workers: they may be stuck, or waiting for their group to settle.
    if (!cause && lag != nullptr && !inquiry.harm.shortfall) return std::nullopt;
    if (!cause && partitions) cause = too_few_partitions(inquiry, *lag, partitions->count, partitions->at);
    if (!cause)
        cause = too_few(inquiry, workers, partitions ? partitions->count : std::numeric_limits<std::int64_t>::max());
    cause->chain.append_range(main_wait_of(callees));
    if (cause->more_pods_help && !weigh_new_nodes(inquiry, *cause)) weigh_autoscaler(inquiry, *cause);
    return cause;
}

}  // namespace peakproof::diagnosis
