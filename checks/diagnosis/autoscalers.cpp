// Why no more pods came, once those that there were had run short.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "model/scenario/hpa_tolerance.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// The metric that is furthest towards its target or past it, which is the one that an HPA goes by.
struct Reading {
    const Timed<AutoscalerState>* state = nullptr;
    const AutoscalerMetric* metric = nullptr;

    double of_target() const { return metric->current.value() / metric->target; }
    std::string words() const {
        const auto* unit = metric->name == "cpu" || metric->name == "memory" ? "%" : "";
        const auto figure = [&](double value) { return fmt::format("{:g}{}", value, value < 10'000 ? unit : ""); };
        return fmt::format("{} is at {} against a target of {}", metric->name, figure(*metric->current),
                           figure(metric->target));
    }
};

/// The highest among the states that were in force in a span, once the HPA had made its last step in it.
std::optional<Reading> highest_reading(const Workload& workload, Span span) {
    const auto& states = workload.autoscaler;
    const auto end = std::ranges::upper_bound(states, span.to, {}, &Timed<AutoscalerState>::at);
    std::optional<Reading> highest;
    for (const auto* state : std::ranges::subrange(states.begin(), end) | std::views::reverse) {
        if (state->desired != (*std::prev(end))->desired) break;
        for (const auto& metric : state->metrics) {
            if (!metric.current || metric.target <= 0 || metric.kind == MetricKind::schedule) continue;
            if (const Reading reading{state, &metric}; !highest || reading.of_target() > highest->of_target())
                highest = reading;
        }
        if (state->at <= span.from) break;
    }
    return highest;
}

void lead_with(Cause& cause, Code code, std::string words, Fix fix) {
    if (cause.words.ends_with(',')) cause.words.pop_back();
    cause.and_also = std::exchange(cause.words, std::move(words));
    cause.code = code;
    cause.fixes.insert(cause.fixes.begin(), std::move(fix));
}

void at_maximum(const Inquiry& inquiry, const Workload& workload, const Reading& reading, Cause& cause) {
    const auto most = reading.state->max;
    const auto by_load = inquiry.enough(inquiry.pods(workload.name, inquiry.harm.opening));
    const auto wanted = by_load.value_or(std::llround(std::ceil(static_cast<double>(most) * reading.of_target())));
    // At its maximum it had enough, and the harm is that it took time to get there.
    if (wanted <= most) return;
    Fix fix{inquiry.evidence.autoscaler_of(workload.name), Setting::max_replicas, most, std::int64_t{wanted},
            Bound::at_least};
    // A backlog tells how long the pods were too few, and not by how many.
    if (!by_load && reading.metric->shared_by_pods)
        fix = {.object = fix.object, .setting = fix.setting, .from = most, .advice = "Raise the autoscaler's maximum."};
    cause.chain.push_back(fmt::format("The autoscaler would add more: {}.", reading.words()));
    const auto full = std::ranges::find(workload.states, most, &WorkloadState::ready);
    const bool got_there_first = full != workload.states.end() && (*full)->at <= inquiry.harm.opening.from;
    if (cause.code == Code::cpu_throttled && !got_there_first) {
        cause.and_also = fmt::format("its autoscaler stops at its maximum of {}", counted(most, "pod"));
        cause.fixes.push_back(std::move(fix));
        return;
    }
    lead_with(cause, Code::autoscaler_at_maximum,
              fmt::format("{} needs more than its autoscaler's maximum of {}", workload.name, counted(most, "pod")),
              std::move(fix));
}

}  // namespace

void weigh_autoscaler(const Inquiry& inquiry, Cause& shortage) {
    const auto& workload = inquiry.workloads.at(shortage.workload);
    const auto& harm = inquiry.harm;
    const auto reading = highest_reading(workload, harm.whole);
    if (!reading) return;
    const auto& state = *reading->state;
    const auto autoscaler = inquiry.evidence.autoscaler_of(workload.name);
    const auto pods_then = inquiry.pods(workload.name, {harm.opening.from, harm.opening.from + 1s});
    const bool added_some = static_cast<double>(state.desired) > std::ceil(pods_then);
    const double share = reading->of_target();

    if (state.desired >= state.max && share > 1 + hpa_tolerance) at_maximum(inquiry, workload, *reading, shortage);
    if (!shortage.and_also.empty()) return;
    if (added_some) {
        shortage.and_also = "its autoscaler adds pods only after that";
        shortage.fixes.push_back({.object = autoscaler,
                                  .setting = Setting::min_replicas,
                                  .from = state.min,
                                  .advice = "Or start the peak with more pods, by raising minReplicas."});
        return;
    }
    // A metric trails the load by its own resolution and a cycle, so a short stretch says nothing of it.
    if (state.desired >= state.max || harm.whole.length() < 2 * inquiry.evidence.autoscaler_timings().cycle) return;
    Fix fix{.object = autoscaler, .setting = Setting::autoscaler_target};
    if (share >= 1 - hpa_tolerance && share <= 1 + hpa_tolerance) {
        const auto lower = std::llround(std::floor(*reading->metric->current * comfortable_use));
        if (lower > 0)
            fix = {autoscaler, fix.setting, std::int64_t{std::llround(reading->metric->target)}, std::int64_t{lower},
                   Bound::at_most};
        fix.advice = "An HPA acts only at 10% above its target, and full pods cannot get there.";
        lead_with(shortage, Code::autoscaler_inside_tolerance,
                  fmt::format("{}'s autoscaler stays inside its tolerance, as {},", workload.name, reading->words()),
                  std::move(fix));
    } else if (share < 1) {
        shortage.and_also = fmt::format("its autoscaler adds none, as {}", reading->words());
        fix.advice =
            "Or scale on a metric that rises when the pods are full, such as requests or queue length, or on a lower "
            "target.";
        shortage.fixes.push_back(std::move(fix));
    }
}

}  // namespace peakproof::diagnosis
