#include "checks/evidence/cost.hpp"

#include "checks/evidence/series.hpp"
#include "checks/evidence/workloads.hpp"

namespace peakproof::inline facts {
namespace {

std::optional<double> busy_seconds(const History& history, const Workload& workload) {
    Series use;
    for (const auto* state : workload.autoscaler) {
        std::optional<double> highest;
        for (const auto& metric : state->metrics) {
            if (metric.current && metric.target > 0) highest = std::max(highest, {*metric.current / metric.target});
        }
        if (highest) use.add(state->at, std::min(1.0, *highest));
    }
    Series ready;
    for (const auto* state : workload.states) ready.add(state->at, static_cast<double>(state->ready));
    if (use.empty() || ready.empty()) return std::nullopt;
    const Span whole = timeline(history);
    double busy = 0;
    for (auto at = whole.from; at < whole.to; at += 1s)
        busy += ready.at(at) * use.at(at) * to_seconds(std::min<Duration>(1s, whole.to - at));
    return busy;
}

}  // namespace

Cost cost_of(const Run& run, const Verdict& verdict) {
    const Span whole = timeline(run.history);
    Cost cost;
    for (const auto& [name, workload] : workloads_of(run.history)) {
        double seconds = 0;
        for (const auto& pod : workload.pods) {
            if (pod.scheduled) seconds += to_seconds(whole.shared_with({*pod.scheduled, pod.gone.value_or(whole.to)}));
        }
        const auto at_most = [&](double busy) { return std::min(busy, seconds); };
        if (seconds > 0)
            cost.workloads.push_back({name, seconds, busy_seconds(run.history, workload).transform(at_most)});
    }
    for (const auto& load : verdict.load)
        cost.load.push_back({load.name, load.total.failed, load.total.latency.count_above(1s)});
    return cost;
}

}  // namespace peakproof::inline facts
