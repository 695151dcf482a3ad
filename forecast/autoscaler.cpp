#include "forecast/autoscaler.hpp"

#include <algorithm>
#include <cmath>

#include "checks/evidence/scaling.hpp"
#include "model/scenario/hpa_tolerance.hpp"

namespace peakproof::forecast {
namespace {

constexpr Duration longest_memory = 1h;  ///< The longest window that an HPA accepts.
constexpr std::int64_t least_step_without_behavior = 4;

bool is_tolerated(double of_target) {
    return of_target >= 1 - hpa_tolerance && of_target <= 1 + hpa_tolerance;
}

std::int64_t rounded_up(double pods) {
    constexpr double most_pods = 1e9;
    return std::llround(std::ceil(std::min(pods, most_pods)));
}

}  // namespace

std::int64_t proposal_for_pods(double of_target, CountedPods pods, double missing_count_as, std::int64_t replicas) {
    if (pods.measured == 0) return replicas;
    const bool up = of_target > 1;
    const auto others = pods.missing + (up ? pods.unready : 0);
    const double total = (of_target * static_cast<double>(pods.measured)) +
                         (up ? 0 : missing_count_as * static_cast<double>(pods.missing));
    const double revised = total / static_cast<double>(pods.measured + others);
    if (is_tolerated(revised) || (revised > 1) != up) return replicas;
    const auto proposal = rounded_up(total);
    return others > 0 && (up ? proposal < replicas : proposal > replicas) ? replicas : proposal;
}

std::int64_t proposal_for_total(double total, double target, std::int64_t running) {
    return running > 0 && is_tolerated(total / target / static_cast<double>(running)) ? running
                                                                                      : rounded_up(total / target);
}

std::int64_t Autoscaler::extreme(Duration since, bool highest) const {
    auto found = proposals_.back().pods;
    for (auto each = proposals_.rbegin(); each != proposals_.rend() && each->at > since; ++each)
        found = highest ? std::max(found, each->pods) : std::min(found, each->pods);
    return found;
}

std::int64_t Autoscaler::furthest(const ScalingRules& rules, Duration now, std::int64_t replicas, bool up) const {
    if (rules.select == ScalingRules::Select::disabled) return replicas;
    const bool take_highest = (rules.select == ScalingRules::Select::max) == up;
    std::optional<std::int64_t> limit;
    for (const auto& policy : rules.policies) {
        auto base = replicas;
        for (const auto& step : steps_) base -= step.at > now - policy.period ? step.pods : 0;
        const double share = static_cast<double>(up ? 100 + policy.value : 100 - policy.value) / 100;
        const double scaled = static_cast<double>(base) * share;
        const auto allowed = !policy.percent ? base + (up ? policy.value : -policy.value)
                             : up            ? rounded_up(scaled)
                                             : static_cast<std::int64_t>(scaled);
        limit = take_highest ? std::max(allowed, limit.value_or(allowed)) : std::min(allowed, limit.value_or(allowed));
    }
    return up ? std::max(replicas, limit.value_or(replicas)) : std::min(replicas, limit.value_or(replicas));
}

std::int64_t Autoscaler::decide(Duration now, std::int64_t replicas, std::int64_t proposal) {
    // At rest, each cycle proposed what there was.
    if (proposals_.empty()) proposals_.push_back({now - 1ms, replicas});
    for (auto* past : {&proposals_, &steps_}) {
        while (!past->empty() && past->front().at < now - longest_memory) past->pop_front();
    }
    proposals_.push_back({now, proposal});

    auto wanted = replicas;
    if (plan_.up && plan_.down) {
        wanted = std::min(std::max(replicas, extreme(now - plan_.up->window, false)),
                          extreme(now - plan_.down->window, true));
        wanted =
            std::clamp(wanted, furthest(*plan_.down, now, replicas, false), furthest(*plan_.up, now, replicas, true));
    } else {
        wanted =
            std::min(extreme(now - plan_.default_window, true), std::max(2 * replicas, least_step_without_behavior));
    }
    wanted = std::clamp(wanted, plan_.min, plan_.max);
    if (wanted != replicas) steps_.push_back({now, wanted - replicas});
    return wanted;
}

}  // namespace peakproof::forecast
