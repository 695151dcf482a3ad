#include <algorithm>
#include <array>

#include "checks/audit/rules.hpp"

namespace peakproof::audit {
namespace {

void no_drain(const Workload& workload, Reporter& reporter) {
    if (!workload.takes_traffic() || !workload.stops_abruptly() || workload.is_data_store() ||
        workload.max_replicas.value == 1)
        return;
    reporter.add(
        workload, workload.containers.front().where,
        fmt::format("No preStop hook of {} waits. New connections still arrive after a pod is told to stop, so "
                    "each deploy and scale-in drops some unless the program itself keeps listening.",
                    workload.name()),
        "Give the container `lifecycle: {preStop: {sleep: {seconds: 5}}}`, ahead of anything that stops the server.");
}

void no_time_to_drain(const Workload& workload, Reporter& reporter) {
    for (const auto& container : workload.containers) {
        const auto& sleep = container.pre_stop.sleep;
        if (!exceeds(plus(sleep, 1), workload.grace_period) || (sleep == 0 && !workload.takes_traffic())) continue;
        return reporter.add(
            workload, sleep == 0 ? workload.pod["terminationGracePeriodSeconds"].where() : container.pre_stop.where,
            fmt::format("The grace period of {} is {} s, and preStop sleeps for {} s of it. That leaves the process at "
                        "most 2 s between SIGTERM and SIGKILL to finish its work.",
                        workload.name(), *workload.grace_period, *sleep),
            fmt::format("Raise terminationGracePeriodSeconds to {} or more.", *sleep + 30));
    }
}

void deploy_outage(const Workload& workload, Reporter& reporter) {
    const auto& strategy = workload.strategy;
    const auto unavailable = portion(strategy.max_unavailable, workload.min_replicas, Round::down);
    // With one replica, Recreate is a choice made for the sake of a volume or a lock.
    if (!workload.takes_traffic() || workload.min_replicas < 2 || unavailable < workload.min_replicas) return;
    reporter.add(workload, strategy.where,
                 fmt::format("A deploy may stop all {} pods of {} at once, and its Service then has no endpoint.",
                             *workload.min_replicas, workload.name()),
                 "Use RollingUpdate, with maxUnavailable below the number of replicas.");
}

}  // namespace

std::span<const Rule> draining_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"no-drain", Severity::warning, each_workload<no_drain>,
         "Pods behind a Service stop before their traffic does."},
        {"no-time-to-drain", Severity::warning, each_workload<no_time_to_drain>,
         "The preStop sleep uses up the grace period."},
        {"deploy-outage", Severity::warning, each_workload<deploy_outage>,
         "A deploy may stop every pod behind a Service."},
    });
    return rules;
}

}  // namespace peakproof::audit
