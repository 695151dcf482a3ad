#include <algorithm>
#include <array>

#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

void no_drain(const Workload& workload, Reporter& reporter) {
    // Recreate leaves no pod for the traffic to go to, which is `deploy-outage`.
    if (!workload.takes_traffic() || !workload.stops_abruptly() || workload.is_data_store() ||
        workload.max_replicas.value == 1 || workload.strategy.type == "Recreate")
        return;
    reporter.add_shared(workload, workload.containers.front().where,
                        {.before = "No preStop hook waits in ",
                         .after = ". New connections still arrive after a pod is told to stop, so each deploy and "
                                  "scale-in drops some unless the program itself keeps listening.",
                         .fix = "Give the container `lifecycle: {preStop: {sleep: {seconds: 5}}}`, ahead of anything "
                                "that stops the server."});
}

void no_time_to_drain(const Workload& workload, Reporter& reporter) {
    for (const auto& container : workload.containers) {
        const auto& sleep = container.pre_stop.sleep;
        if (!exceeds(plus(sleep, 1), workload.grace_period) || (sleep == 0 && !workload.takes_traffic())) continue;
        return reporter.add_shared(
            workload, sleep == 0 ? workload.pod["terminationGracePeriodSeconds"].where() : container.pre_stop.where,
            {.before = fmt::format("The grace period is {} s, and preStop sleeps for {} s of it, in ",
                                   *workload.grace_period, *sleep),
             .after = ". That leaves the process at most 2 s between SIGTERM and SIGKILL to finish its work.",
             .fix = fmt::format("Raise terminationGracePeriodSeconds to {} or more.", *sleep + 30)});
    }
}

void deploy_outage(const Workload& workload, Reporter& reporter) {
    const auto& strategy = workload.strategy;
    // With one replica, Recreate is a choice made for the sake of a volume or a lock.
    if (!workload.takes_traffic() || !exceeds(workload.max_replicas.value, 1) || workload.is("StatefulSet") ||
        workload.is("DaemonSet"))
        return;
    const auto fewest = larger(workload.min_replicas, 1);
    auto unavailable = portion(strategy.max_unavailable, fewest, Round::down);
    // The controller takes one pod down where both limits round to nothing.
    if (unavailable == 0 && portion(strategy.max_surge, fewest, Round::up) == 0) unavailable = 1;
    if (!fewest || unavailable < fewest) return;
    reporter.add_shared(
        workload, strategy.where,
        {.before = "A deploy may stop every pod at once, and leave no endpoint for ",
         .detail = strategy.type == "Recreate" ? "Recreate"
                                               : fmt::format("maxUnavailable {}, at as few as {}",
                                                             strategy.max_unavailable, counted(*fewest, "replica")),
         .fix = "Use RollingUpdate, with a maxSurge and with maxUnavailable below the fewest replicas."});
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
