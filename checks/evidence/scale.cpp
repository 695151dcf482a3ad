#include "checks/evidence/scale.hpp"

#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/evidence/containers.hpp"
#include "checks/evidence/waits.hpp"

namespace peakproof::inline facts {
namespace {

/// The scheduler retries as other pods leave, so a moment's wait is no full lab.
constexpr Duration longest_wait_for_room = 5s;
/// Queues stay short up to about this share of a pod's CPU.
constexpr double safe_cpu_share = 0.7;

// A cordoned node is a fault's doing.
bool says_nodes_are_full(const ClusterEvent& event) {
    const auto& words = event.message;
    return event.reason == "FailedScheduling" && !words.contains("were unschedulable") &&
           (words.contains("Insufficient cpu") || words.contains("Insufficient memory") ||
            words.contains("Too many pods"));
}

std::string rounding_in_words(const ScaleModel::Part& part) {
    if (part.production == 0) return part.what + ", left as it is";
    return fmt::format("{}, {:g} for {:g}", part.what, part.model, part.production);
}

/// Whether a workload with too few pods to divide would still have had room with production's load on each.
bool would_have_room(const Run& run, const Workloads& workloads, const ScaleModel::Part& pods, double divisor) {
    const double times = divisor * pods.model / pods.production;
    const auto span = timeline(run.history);
    bool measured = false;
    for (const auto& life : containers_of(run.history, workloads)) {
        if (life.start->workload != pods.workload) continue;
        Duration used{};
        Duration over{};
        for (const auto& reading : life.readings) {
            if (!span.contains(reading.at) || !life.pod->serving().contains(reading.at - reading.used->over)) continue;
            used += reading.used->cpu;
            over += reading.used->over;
        }
        if (over == 0s) continue;
        measured = true;
        // With no limit, a program may still have only one thread to work on.
        const double cores = std::min(1.0, life.start->cpu_limit.value_or(1));
        if (times * to_seconds(used) / to_seconds(over) > safe_cpu_share * cores) return false;
    }
    // Nothing shows that it can work on two requests at once.
    const auto inside = Waits(run.history, workloads).during(pods.workload, span);
    return measured && inside && times * inside->requests() < safe_cpu_share;
}

bool scaled_out(const Workloads& workloads, const std::string& name) {
    const auto found = workloads.find(name);
    const auto is_above_least = [](const AutoscalerState* state) { return state->desired > state->min; };
    return found == workloads.end() || std::ranges::any_of(found->second.autoscaler, is_above_least);
}

Doubt too_easy(const ScaleModel::Part& part, double divisor) {
    Doubt doubt{"rounded_in_favour",
                fmt::format("the model had it easier than production: {}.", rounding_in_words(part)),
                "Rehearse that workload at its full load, in a scenario of its own."};
    if (part.production > part.model && part.production < divisor) {
        doubt.remedy = fmt::format("Rehearse at --fit=1/{:g} or larger, or raise that figure to {:g} for the peak.",
                                   part.production, divisor);
    } else if (part.workload.empty()) {
        doubt.remedy = "Deploy the server with that limit stated, or use a throwaway one, so that it can be divided.";
    }
    return doubt;
}

/// Limits that a server holds inside itself, for a role or a database, cannot be divided. A fault's come later.
std::vector<ScaleModel::Part> limits_inside_servers(const History& history) {
    std::vector<ScaleModel::Part> parts;
    std::set<std::string> seen;
    for (const auto& limits : history.all<DatabaseLimits>()) {
        if (!seen.insert(limits.database).second) continue;
        for (const auto* own : {&limits.role_limits, &limits.database_limits}) {
            for (const auto& [name, limit] : *own) {
                if (limit <= 0 || (own == &limits.database_limits && name != limits.datname)) continue;
                const auto figure = static_cast<double>(limit);
                parts.push_back({.what = fmt::format("{}'s limit for {}", limits.database, name),
                                 .production = figure,
                                 .model = figure,
                                 .lean = Lean::in_favour});
            }
        }
    }
    return parts;
}

}  // namespace

std::optional<FullLab> full_lab(const History& history, const Workloads& workloads) {
    if (!on_lab(history)) return std::nullopt;
    const PodsByName pods(workloads);
    for (const auto& event : history.all<ClusterEvent>() | std::views::filter(says_nodes_are_full)) {
        const auto* pod = pods.find(event.object, event.at + longest_wait_for_room);
        if (pod == nullptr ||
            pod->scheduled.value_or(pod->gone.value_or(history.end())) < event.at + longest_wait_for_room)
            continue;
        return FullLab{event.at,
                       {"lab_too_small",
                        fmt::format("the lab had no room for {} from {}, which says nothing of the application.",
                                    workload_of(*pod), moment(history, event.at)),
                        "Rehearse a smaller scale model with --fit, or use a larger machine.",
                        {event.message}}};
    }
    return std::nullopt;
}

std::vector<std::string> roundings(const ScaleModel& model, Lean lean) {
    const auto leans = [&](const ScaleModel::Part& part) { return part.lean == lean; };
    return model.parts | std::views::filter(leans) | std::views::transform(rounding_in_words) |
           std::ranges::to<std::vector>();
}

Leniency leniency_of(const Run& run, const Workloads& workloads) {
    Leniency found;
    for (const auto& model : run.history.all<ScaleModel>()) {
        if (!model.left_whole.empty()) {
            found.not_shown.push_back({"left_whole", fmt::format("how {} would bear {:g} times this load",
                                                                 fmt::join(model.left_whole, ", "), model.divisor)});
        }
        auto parts = model.parts;
        if (model.divisor > 1) parts.append_range(limits_inside_servers(run.history));
        for (const auto& part : parts) {
            if (part.lean != Lean::in_favour || !run.history.began(Phase::load)) continue;
            const bool is_most = part.setting == Setting::replicas || part.setting == Setting::max_replicas;
            const auto most_is_short = [&](const ScaleModel::Part& other) {
                return other.workload == part.workload && other.setting == Setting::max_replicas &&
                       other.lean == Lean::in_favour;
            };
            if (is_most && would_have_room(run, workloads, part, model.divisor)) {
                found.not_shown.push_back(
                    {"too_few_to_divide",
                     fmt::format(
                         "{} under production's load, which by its CPU and its requests in hand would leave it room",
                         part.workload)});
                continue;
            }
            // Where the pods at rest were enough for the peak, each bore less than it would in production.
            const bool is_least = part.setting == Setting::min_replicas;
            if (is_least && std::ranges::any_of(model.parts, most_is_short)) continue;
            if (!is_most && !is_least && !part.workload.empty() && !scaled_out(workloads, part.workload)) continue;
            found.lacks.push_back({"scale model", too_easy(part, model.divisor)});
        }
    }
    return found;
}

}  // namespace peakproof::inline facts
