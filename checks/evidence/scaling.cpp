#include "checks/evidence/scaling.hpp"

#include <fmt/ranges.h>

namespace peakproof::inline facts {
namespace {

constexpr std::size_t most_steps_told = 12;

std::string driving_metric(const History& history, const std::string& workload, const ScalingStep& step) {
    // The HPA changes the replicas first, and writes its status after.
    for (const auto& state : history.all<AutoscalerState>()) {
        if (state.workload != workload || state.desired != step.to || state.at < step.at - 1s || state.metrics.empty())
            continue;
        const auto pressure = [](const AutoscalerMetric& metric) {
            return metric.target > 0 ? metric.current.value_or(0) / metric.target : 0;
        };
        return std::ranges::max_element(state.metrics, {}, pressure)->name;
    }
    return {};
}

}  // namespace

std::vector<ScalingStep> steps_of(const History& history, const std::string& workload, const Series& desired) {
    std::vector<ScalingStep> steps;
    const auto points = desired.within(timeline(history));
    for (std::size_t index = 1; index < points.size(); ++index) {
        auto& step = steps.emplace_back(points[index].at, std::llround(points[index - 1].value),
                                        std::llround(points[index].value));
        if (step.to > step.from && step.from > 0) step.metric = driving_metric(history, workload, step);
    }
    return steps;
}

std::string steps_in_words(const History& history, const std::vector<ScalingStep>& steps) {
    std::vector<std::string> parts;
    for (const auto& step : steps) {
        if (parts.size() == most_steps_told) break;
        parts.push_back(fmt::format("{} to {} at {}{}", step.from, step.to, moment(history, step.at),
                                    step.metric.empty() ? "" : " on " + step.metric));
    }
    if (parts.empty()) return "It never scaled.";
    return fmt::format("Scaled {}{}.", fmt::join(parts, ", "), steps.size() > parts.size() ? ", and more" : "");
}

}  // namespace peakproof::inline facts
