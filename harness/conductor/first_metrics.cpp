#include "harness/conductor/first_metrics.hpp"

#include <algorithm>
#include <ranges>

#include "harness/conductor/readiness.hpp"
#include "model/scenario/namespaces.hpp"

namespace peakproof {
namespace {

/// Of the autoscaler's target. It leaves room for the HPA's rounding up, to whole millicores.
constexpr double quiet_share = 0.5;

/// A history does not say whether a target is a percentage of the request or a number of cores, so the lower counts.
double quiet_cores(const ContainerStarted& container, double target) {
    return quiet_share * std::min(target, container.cpu_request.value_or(0) * target / 100);
}

}  // namespace

std::vector<metrics::FirstReading> first_readings(const Latest& latest, const CgroupLooks& before,
                                                  const CgroupLooks& now, const std::string& own_namespace) {
    std::vector<metrics::FirstReading> readings;
    for (const auto& [workload, autoscaler] : latest.autoscalers) {
        const auto metric = std::ranges::find(autoscaler.metrics, "cpu", &AutoscalerMetric::name);
        if (metric == autoscaler.metrics.end()) continue;
        if (!unready_workload(latest, {workload}).empty()) return {};
        // The pods that the autoscaler has yet to add must not be left behind.
        if (latest.workloads.at(workload).desired < autoscaler.min) return {};
        std::map<std::string, double> spare_cores;  // By container's name, as an HPA may look at only one.
        for (const auto& [id, container] : latest.containers) {
            if (container.workload != workload) continue;
            if (!before.contains(id) || !now.contains(id) || now.at(id).at <= before.at(id).at) return {};
            const auto& [first, second] = std::tie(before.at(id), now.at(id));
            const auto [name_space, pod] = locate(container.pod, own_namespace);
            const auto& reading =
                readings.emplace_back(name_space, pod, container.name, first.counters.cpu, second.counters.cpu,
                                      second.at - first.at, second.counters.working_set);
            spare_cores[container.name] += quiet_cores(container, metric->target) -
                                           to_seconds(reading.cpu - reading.cpu_before) / to_seconds(reading.over);
        }
        if (std::ranges::any_of(std::views::values(spare_cores), [](double spare) { return spare < 0; })) return {};
    }
    return readings;
}

}  // namespace peakproof
