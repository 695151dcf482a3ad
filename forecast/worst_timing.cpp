#include "forecast/worst_timing.hpp"

#include <ranges>

#include <fmt/format.h>

#include "forecast/simulation.hpp"

namespace peakproof::forecast {
namespace {

constexpr int times_tried = 16;
constexpr int rounds = 2;
/// Less than this is no worse: another seed moves the strain as much.
constexpr double least_gain = 1.02;
/// Checks ask for some headroom, so one may fail from about here.
constexpr double near_a_limit = 0.9;

// A limit that is known comes first, as it can decide a verdict. More work than was measured only leaves a doubt.
bool is_worse(const Simulated& run, const Simulated& than) {
    if (std::max(run.strain, than.strain) >= near_a_limit) return run.strain >= least_gain * than.strain;
    return std::max(run.strain, run.busiest) >= least_gain * std::max(than.strain, than.busiest);
}

/// Together with each other fault, and at set times across `length` if that is given.
std::vector<Trigger> timings_for(const Plan& plan, std::size_t index, std::optional<Duration> length) {
    std::vector<Trigger> timings;
    for (const auto& other : plan.faults) {
        if (&other == &plan.faults[index]) continue;
        const auto earlier = plan.faults | std::views::take(index);
        if (other.trigger.after.empty() || std::ranges::contains(earlier, other.trigger.after, &FaultPlan::name))
            timings.push_back(other.trigger);
    }
    for (int step = 0; length && step < times_tried; ++step)
        timings.push_back({.at = std::chrono::ceil<std::chrono::seconds>(*length * step / times_tried)});
    return timings;
}

// Faults with one target take turns in a real run.
bool may_move(const Scenario& scenario, std::size_t index) {
    const auto target = scenario.faults.at(index).part->target();
    return !target || std::ranges::count(scenario.faults, target,
                                         [](const FaultEntry& fault) { return fault.part->target(); }) == 1;
}

std::map<std::string, std::string> keys_of(const Trigger& trigger) {
    const auto in_seconds = [](Duration time) { return fmt::format("{:g}s", to_seconds(time)); };
    std::map<std::string, std::string> keys;
    if (trigger.at) keys["at"] = in_seconds(*trigger.at);
    if (!trigger.after.empty()) keys["after"] = trigger.after;
    if (trigger.pause > 0s) keys["pause"] = in_seconds(trigger.pause);
    if (trigger.wait_at_most != Trigger().wait_at_most) keys["wait_at_most"] = in_seconds(trigger.wait_at_most);
    for (const auto& [workload, count] : trigger.replicas) keys["when.replicas." + workload] = count;
    return keys;
}

void add_assignments(const FaultPlan& fault, const Trigger& written, std::map<std::string, std::string>& assignments) {
    const auto prefix = fmt::format("faults.{}.", fault.name);
    for (const auto& key : keys_of(written) | std::views::keys)
        assignments[prefix + key.substr(0, key.find('.'))] = "null";
    for (const auto& [key, value] : keys_of(fault.trigger)) assignments[prefix + key] = value;
}

/// Moves one fault at a time, and gives the places of those that it moved.
std::set<std::size_t> climb(Plan& plan, const Calibration& calibration, const World& world, bool to_set_times) {
    auto trial = plan;
    auto worst = simulate(trial, calibration, world);
    const auto fired = worst.fault_starts.size();
    const auto length = to_set_times ? std::optional(worst.length) : std::nullopt;
    std::set<std::size_t> moved;
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 0; index < plan.faults.size(); ++index) {
            if (!may_move(plan.scenario, index)) continue;
            for (const auto& timing : timings_for(plan, index, length)) {
                trial.faults = plan.faults;
                trial.faults[index].trigger = timing;
                auto run = simulate(trial, calibration, world);
                if (run.fault_starts.size() < fired || !is_worse(run, worst)) continue;
                worst = std::move(run);
                plan.faults = trial.faults;
                moved.insert(index);
            }
        }
    }
    return moved;
}

}  // namespace

std::map<std::string, std::string> retime_for_the_worst(Plan& plan, const Calibration& calibration, const World& world,
                                                        const std::function<bool(const Plan&)>& fails) {
    auto trial = plan;
    trial.lasts.reset();
    // Faults that share a trigger stay together in a real run, whose pods are not Ready at quite the model's times.
    auto moved = climb(trial, calibration, world, false);
    if (!fails(trial)) moved.merge(climb(trial, calibration, world, true));
    plan.faults = trial.faults;
    std::map<std::string, std::string> assignments;
    for (const auto index : moved)
        add_assignments(plan.faults[index], plan.scenario.faults.at(index).trigger, assignments);
    return assignments;
}

}  // namespace peakproof::forecast
