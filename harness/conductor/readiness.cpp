#include "harness/conductor/readiness.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "checks/evidence/scaling.hpp"
#include "model/scenario/hpa_tolerance.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::int64_t fewest_to_judge = 10;
// New pods must have had time to take load. Below its maximum, an HPA must also have let two of its cycles pass.
constexpr Duration settled_at_maximum = 15s;
constexpr Duration settled_below_maximum = 30s;

std::int64_t ready_pods(const Latest& latest, const std::string& workload) {
    return std::ranges::count_if(latest.pods_of(workload),
                                 [](const PodState& pod) { return pod.ready && !pod.terminating; });
}

std::string reason_among(const std::vector<PodState>& pods, const Latest& latest) {
    std::string warning;
    for (const auto& pod : pods) {
        if (pod.ready) continue;
        if (!pod.trouble.empty()) return " (" + pod.trouble + ")";
        if (latest.pod_warnings.contains(pod.name))
            warning = fmt::format(" ({})", trim(latest.pod_warnings.at(pod.name)));
    }
    return warning;
}

std::string still_scaling(const Latest& latest, const std::string& workload, Duration now) {
    if (auto unready = unready_workload(latest, {workload}); !unready.empty()) return unready;
    const auto autoscaler = latest.autoscalers.find(workload);
    const bool can_grow =
        autoscaler != latest.autoscalers.end() && latest.workloads.at(workload).desired < autoscaler->second.max;
    const auto is_high = [](const AutoscalerMetric& metric) {
        return metric.current > metric.target * (1 + hpa_tolerance);
    };
    if (can_grow && std::ranges::any_of(autoscaler->second.metrics, is_high))
        return "its autoscaler's metric was still above its target";
    const auto resized = latest.resized.contains(workload) ? latest.resized.at(workload) : Duration{};
    return now - resized < (can_grow ? settled_below_maximum : settled_at_maximum) ? "it was still scaling" : "";
}

}  // namespace

bool never_starts(const PodState& pod) {
    const auto says = [&](const char* reason) { return pod.trouble.starts_with(reason); };
    return !pod.ready && (says("ImagePullBackOff") || says("ErrImageNeverPull") || says("InvalidImageName") ||
                          (says("StartError") && pod.restarts > 0));
}

std::string unready_workload(const Latest& latest, const std::set<std::string>& workloads) {
    for (const auto& name : workloads) {
        if (!latest.workloads.contains(name)) return fmt::format("{} does not exist", name);
        const auto& workload = latest.workloads.at(name);
        const auto pods = latest.pods_of(name);
        const auto ready = ready_pods(latest, name);
        if (workload.rolling) return fmt::format("{} is in a rollout", name);
        if (ready == workload.desired && ready == std::ssize(pods) && ready == workload.ready) continue;
        if (const auto spare = std::ssize(pods) - workload.desired; spare > 0 && ready >= workload.desired)
            return fmt::format("{} has {} still to leave", name, counted(spare, "pod"));
        return fmt::format("{} has {} of {} Ready{}", name, std::min<std::int64_t>(ready, workload.ready),
                           counted(workload.desired, "pod"), reason_among(pods, latest));
    }
    return {};
}

std::string blind_observer(const Latest& latest, const std::vector<SourceId>& observers) {
    for (const auto& source : observers) {
        const auto found = latest.observers.find(source);
        if (found == latest.observers.end()) return fmt::format("the observer {} has not reported", source.name());
        if (!found->second.error.empty())
            return fmt::format("the observer {} fails: {}", source.name(), found->second.error);
    }
    return {};
}

std::string autoscaler_without_metrics(const Latest& latest) {
    for (const auto& autoscaler : std::views::values(latest.autoscalers)) {
        const auto active = [](const AutoscalerCondition& condition) {
            // At zero replicas an HPA reads no metrics.
            return condition.type == "ScalingActive" && (condition.holds || condition.reason == "ScalingDisabled");
        };
        if (std::ranges::none_of(autoscaler.conditions, active))
            return fmt::format("the autoscaler {} has no metrics yet", autoscaler.name);
    }
    return {};
}

std::string above_baseline(const Latest& latest, const std::set<std::string>& workloads, const Needs& needs) {
    for (const auto& name : workloads) {
        if (!latest.autoscalers.contains(name) || !latest.workloads.contains(name)) continue;
        const auto& autoscaler = latest.autoscalers.at(name);
        const auto baseline = needs.from_zero.contains(name) ? 0 : autoscaler.baseline();
        const auto desired = latest.workloads.at(name).desired;
        // The verdict goes by the autoscaler's own count, which trails a scale-in by one cycle.
        const auto replicas = desired == baseline ? std::max(desired, autoscaler.current) : desired;
        if (replicas != baseline && desired != 0)
            return fmt::format("{} has {}, and its baseline is {}", name, counted(replicas, "replica"), baseline);
    }
    return {};
}

std::string backlog(const Latest& latest, const Needs& needs) {
    for (const auto& queue : needs.queues) {
        if (latest.gauges.contains(queue) && latest.gauges.at(queue) > 0)
            return fmt::format("{} is {:g}", queue.name(), latest.gauges.at(queue));
    }
    for (const auto& sample : std::views::values(latest.lags)) {
        if (const auto waiting = waiting_messages(sample))
            return fmt::format("{} is {} behind on {}", sample.group, counted(waiting, "message"), sample.topic);
    }
    return {};
}

std::string unmet_replicas(const Latest& latest, const Trigger& trigger, Duration now) {
    for (const auto& [workload, count] : trigger.replicas) {
        if (count == "settled") {
            const auto why = still_scaling(latest, workload, now);
            if (why.empty()) continue;
            return fmt::format("replicas of {} settled: {}", workload, why);
        }
        const auto autoscaler = latest.autoscalers.find(workload);
        if (count == "max" && autoscaler == latest.autoscalers.end())
            return fmt::format("replicas of {} at max: it has no autoscaler", workload);
        const auto wanted = count == "max" ? autoscaler->second.max : parse_count(count);
        const auto ready = ready_pods(latest, workload);
        if (wanted == 0 ? ready > 0 : ready < wanted)
            return fmt::format("replicas of {} at {}: {} of {} were Ready", workload, count, ready, wanted);
    }
    return {};
}

std::string broken_guard_rail(const Latest& latest, const GuardRail& rail) {
    for (const auto& load : std::views::keys(latest.windows)) {
        const auto recent = latest.recent(load, rail.window);
        if (recent.scheduled < fewest_to_judge) continue;
        const double errors = static_cast<double>(recent.failed) / static_cast<double>(recent.scheduled);
        if (errors > rail.errors.fraction)
            return fmt::format("abort_when: {} of {} failed (limit {})", format_share(errors), load,
                               format_share(rail.errors.fraction));
        const auto p99 = recent.latency.percentile(99);
        if (rail.p99 && p99 > *rail.p99)
            return fmt::format("abort_when: the p99 of {} was {} (limit {})", load, format_duration(p99),
                               format_duration(*rail.p99));
    }
    return {};
}

}  // namespace peakproof
