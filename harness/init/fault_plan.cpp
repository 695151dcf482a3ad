#include "harness/init/fault_plan.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "harness/scenario/deployment.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof {
namespace {

using audit::Workload;

// In seconds.
constexpr std::int64_t seconds_to_scale = 120;  // For the HPA and pods with no stated delay, from the load's rise.
constexpr std::int64_t seconds_to_notice = 45;  // For an HPA to see all of a rise, as `scales_out` demands.
constexpr std::int64_t seconds_steady = 30;     // To see a trend in memory, and the usual errors.
constexpr std::int64_t seconds_of_fault = 10;   // One window of the SLO.
constexpr std::int64_t seconds_between = 3;     // So that a fault's errors are not laid to the last pod that left.
constexpr std::int64_t seconds_to_recover = 15;
constexpr std::int64_t seconds_without_faults = 150;
constexpr std::int64_t seconds_to_settle = 30;       // As `settled` demands, below the maximum.
constexpr std::int64_t seconds_of_any_start = 15;    // To schedule a pod, start its program and probe it.
constexpr std::int64_t longest_stated_delay = 3600;  // More is a mistake, and could pass a scenario's limits.
// A scenario's defaults.
constexpr std::int64_t default_wait = 180;
constexpr std::int64_t default_rollout = 600;

// Low enough to bite even if the user's real peak is well below the guess.
constexpr double throttled_share = 0.1;

std::int64_t bounded(manifest::Count seconds) {
    return std::min(seconds.value_or(0), longest_stated_delay);
}

std::string in_minutes(std::int64_t seconds) {
    return fmt::format("{}m", (bounded(seconds) + 59) / 60);
}

/// How long the manifests keep a new pod from counting as Ready.
std::int64_t stated_start(const Workload& workload) {
    auto longest = bounded(manifest::whole_number(workload.object->annotation("startup-seconds").text()));
    for (const auto& container : workload.containers) {
        if (container.startup) longest = std::max(longest, bounded(container.startup->delay));
        if (const auto& probe = container.readiness)
            longest = std::max(longest, bounded(probe->delay) +
                                            bounded(manifest::times(probe->successes.value_or(1) - 1, probe->period)));
    }
    return longest;
}

bool starts_in_turn(const Workload& workload) {
    return workload.is("StatefulSet") && workload.object->spec()["podManagementPolicy"].text() != "Parallel";
}

std::int64_t time_to_roll_out(const Workload& workload) {
    const auto pods = workload.pods();
    const auto replicas = bounded(pods.peak.value_or(1));
    const auto at_once = std::max<std::int64_t>(1, bounded(pods.surge) - replicas);
    const auto stays = bounded(manifest::whole_number(workload.object->spec()["minReadySeconds"].text()));
    return (replicas + at_once - 1) / at_once * (stated_start(workload) + stays + seconds_of_any_start);
}

std::int64_t scale_up_window(const Workload& workload) {
    std::int64_t longest = 0;
    for (const auto* scaler : workload.autoscalers)
        longest = std::max(
            longest, bounded(manifest::whole_number(scaler->behavior.at("scaleUp.stabilizationWindowSeconds").text())));
    return longest;
}

/// Where its policies allow few pods at a time, this takes the slowest: one for each period.
std::int64_t time_to_climb(const Workload& workload) {
    std::int64_t period = 0;
    for (const auto* scaler : workload.autoscalers) {
        for (const auto& policy : scaler->behavior.at("scaleUp.policies").items())
            period = std::max(period, bounded(manifest::whole_number(policy["periodSeconds"].text())));
    }
    const auto steps = std::max<std::int64_t>(1, bounded(workload.max_replicas.value) - bounded(workload.min_replicas));
    // An HPA waits for the pods of one step before it can judge the next.
    constexpr std::int64_t usual_steps = 3;
    return period * steps + std::min(steps, usual_steps) * (scale_up_window(workload) + stated_start(workload));
}

bool can_scale(const Workload& workload) {
    const auto& most = workload.max_replicas.value;
    return !workload.autoscalers.empty() && (!most || most != workload.min_replicas);
}

std::string allowance(std::string_view fault, std::string_view p99) {
    return fmt::format("{}: {{errors: 100%, p99: {}, recovers_within: {}s}}", fault, p99, seconds_to_recover);
}

}  // namespace

bool FaultPlan::can_restart(const Workload& workload) {
    const auto spec = workload.object->spec();
    return (is_workload(workload.object->kind) || workload.is("Application")) &&
           !yaml::is_true(spec["paused"].text()) && spec.at("updateStrategy.type").text() != "OnDelete" &&
           manifest::whole_number(spec.at("updateStrategy.rollingUpdate.partition").text()).value_or(0) == 0;
}

void FaultPlan::restart(const Workload& workload, Rise rise) {
    first_at_ = std::max(first_at_, rise.ends + seconds_steady);
    if (can_restart(workload) && !std::ranges::contains(restarted_, &workload)) restarted_.push_back(&workload);
}

void FaultPlan::expect_scaling(const Workload& workload, Rise rise) {
    const bool is_known = is_workload(workload.object->kind) || !draft_.deploys;
    if (!can_scale(workload) || !is_known || std::ranges::contains(scaled_, &workload)) return;
    scaled_.push_back(&workload);
    constexpr auto usual_rise = usual_ramp.ends - usual_ramp.begins;
    const auto delays = std::max<std::int64_t>(0, stated_start(workload) - seconds_of_any_start) +
                        scale_up_window(workload) + std::max<std::int64_t>(0, rise.ends - rise.begins - usual_rise);
    draft_.text.line(Draft::Section::checks, "- scales_out: {{workload: {}, within: {}s, if_needed: true}}",
                     draft_.scalar_name(workload), seconds_to_scale + delays);
    first_at_ = std::max(first_at_, rise.ends + seconds_to_notice + scale_up_window(workload));
}

void FaultPlan::throttle(const HttpService& dependency, double requests_a_second, bool is_called) {
    throttle_ = {fmt::format("service: {}, rate: {:.0f}/s", draft_.scalar_name(dependency),
                             std::ceil(requests_a_second * throttled_share)),
                 is_called};
}

std::string FaultPlan::end_of_load() const {
    if (!restarted_.empty() || throttles() || filling_) return "until: faults_done";
    return fmt::format("for: {}s",
                       std::max(seconds_without_faults, first_at_ + seconds_to_scale * std::ssize(scaled_)));
}

void FaultPlan::write_slo(const std::string& load) const {
    std::vector<std::string> allowances;
    if (throttles()) allowances.push_back(allowance("throttle", "3s"));
    if (filling_) allowances.push_back(allowance("latency", "30s"));
    draft_.text.line(
        Draft::Section::checks, "- http_slo: {{load: {}, p99: 500ms, errors: 1%, window: 10s{}}}", load,
        allowances.empty() ? "" : fmt::format(",\n      during: {{{}}}", fmt::join(allowances, ",\n               ")));
}

std::string FaultPlan::first_turn() const {
    auto timing = fmt::format("at: {}s", first_at_);
    if (scaled_.empty()) return timing;
    const auto name = [&](const Workload* workload) { return draft_.scalar_name(*workload); };
    timing += fmt::format(", when: {{replicas: {{{}: settled}}}}",
                          fmt::join(scaled_ | std::views::transform(name), ": settled, "));
    const auto climb =
        std::ranges::max(scaled_ | std::views::transform([](const Workload* one) { return time_to_climb(*one); }));
    const auto wait = seconds_to_scale + climb + seconds_to_settle;
    return wait > default_wait ? timing + ", wait_at_most: " + in_minutes(wait) : timing;
}

// One at a time, so that the checks can tell which fault did what.
void FaultPlan::write() const {
    constexpr auto faults = Draft::Section::faults;
    auto& text = draft_.text;
    auto timing = first_turn();
    const auto next_turn = [&](std::string_view fault) {
        return std::exchange(timing, fmt::format("after: {}, pause: {}s", fault, seconds_between));
    };
    if (!restarted_.empty()) {
        const auto name = [&](const Workload* workload) { return draft_.scalar_name(*workload); };
        // Twice over, since it is no limit to judge by.
        const auto needed = 2 * std::ranges::max(restarted_ | std::views::transform([](const Workload* one) {
                                                     return time_to_roll_out(*one);
                                                 }));
        text.line(faults, "- {{rolling_deploy: {{workloads: [{}]{}}}, {}}}",
                  fmt::join(restarted_ | std::views::transform(name), ", "),
                  needed > default_rollout ? ", within: " + in_minutes(needed) : "", next_turn("rolling_deploy"));
    }
    if (throttles()) {
        text.comment(faults,
                     "Its callers may fail, but not hang. If they must degrade instead, tighten `during` below.");
        text.line(faults, "- {{throttle: {{{}}}, {}, for: {}s}}", throttle_->keys, next_turn("throttle"),
                  seconds_of_fault);
    }
    if (filling_) {
        text.comment(faults, fmt::format("The pools may open {} connections, {}. A slow database makes them do so.",
                                         filling_->stated,
                                         filling_->usable ? fmt::format("and {} are usable", *filling_->usable)
                                                          : std::string("more than such a server allows by default")));
        text.line(faults, "- {{latency: {{service: {}, add: {}ms}}, {}, for: {}s}}", literal_scalar(filling_->service),
                  filling_->delay / 1ms, next_turn("latency"), seconds_of_fault);
    }
    if (!throttle_ || throttles()) return;
    text.to_do(faults, fmt::format("once the load calls this Service, throttle it, and give http_slo `during: {{{}}}`",
                                   allowance("throttle", "3s")));
    text.comment(faults,
                 fmt::format("- {{throttle: {{{}}}, {}, for: {}s}}", throttle_->keys, timing, seconds_of_fault));
}

void write_time_to_start(Draft& draft) {
    std::int64_t longest = 0;
    for (const auto& workload : draft.model.workloads) {
        const auto in_turn = starts_in_turn(workload) ? bounded(workload.min_replicas.value_or(1)) : 1;
        longest = std::max(longest, in_turn * stated_start(workload));
    }
    // Servers and migrations come first, and may take most of the default.
    if (longest > default_wait / 3) draft.text.head("ready_within: " + in_minutes(longest + default_wait));
}

}  // namespace peakproof
