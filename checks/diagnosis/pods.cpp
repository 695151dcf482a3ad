// Causes that lie in which pods served: too few, too new, or one alone.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// The watch can be a second late, and load is counted by the second.
constexpr Duration seen_late_by = 3s;
/// A queue takes about this long to grow into harm, once capacity has gone.
constexpr Duration time_to_queue = 10s;
/// Kubernetes itself lets a quarter of the pods go in a rollout.
constexpr double most_pods_left = 0.75;
/// One figure is plainly above another at this multiple, from looks that are a second apart.
constexpr double plainly = 3;
/// A pod that holds no more requests than this, on average, is not where anybody waits.
constexpr double fewest_held = 1;
constexpr Duration young = 10s;

/// How many requests a pod held, over some looks.
class Held {
public:
    void add(const PodLook& look) {
        ++looks_;
        requests_ += look.inside();
    }
    std::optional<double> mean() const {
        constexpr std::int64_t fewest_looks = 2;
        return looks_ >= fewest_looks ? std::optional(ratio(requests_, looks_).value()) : std::nullopt;
    }
    bool plainly_above(const Held& other) const {
        return mean() >= fewest_held && other.mean() && *mean() >= plainly * *other.mean();
    }

private:
    std::int64_t looks_ = 0;
    std::int64_t requests_ = 0;
};

struct Loss {
    Series::Point lowest;
    double before = 0;
};

std::optional<Loss> loss_of_pods(const Inquiry& inquiry, const std::string& workload) {
    const auto ready = inquiry.evidence.ready_replicas(workload);
    if (!ready) return std::nullopt;
    const auto began = inquiry.harm.opening.from;
    const auto lowest = ready->lowest({began, began + seen_late_by});
    const auto before = ready->highest({lowest.at - time_to_queue, lowest.at}).value;
    // An autoscaler that takes pods away has not lost them.
    const auto desired = inquiry.evidence.desired(workload);
    return desired && lowest.value < std::min(before, desired->at(lowest.at)) ? std::optional(Loss{lowest, before})
                                                                              : std::nullopt;
}

bool turned_unready(const Pod& pod, Duration at) {
    const auto state = std::ranges::upper_bound(pod.states, at + 1s, {}, &Timed<PodState>::at);
    return pod.serving().contains(at) && state != pod.states.begin() && !(*std::prev(state))->ready;
}

Cause missing(const Inquiry& inquiry, const std::string& name, const Loss& loss) {
    const auto& workload = inquiry.workloads.at(name);
    const auto at = loss.lowest.at;
    Cause cause{
        .code = Code::pods_missing,
        .workload = name,
        .words = fmt::format("{} is down to {} of {} Ready", name, std::llround(loss.lowest.value),
                             counted(std::llround(loss.before), "pod")),
        .condition = name + " was short of Ready pods",
        .fixes = {{.object = inquiry.evidence.object_of(name),
                   .setting = Setting::replicas,
                   .advice = "Run enough pods to bear that loss, spread them out, and give them a disruption budget."}},
        .from = at};
    LostPods lost{name, std::llround(loss.before), std::llround(loss.lowest.value)};
    if (const auto enough = inquiry.enough(loss.lowest.value); enough > 0) lost.needed = std::min(*enough, lost.usual);
    cause.exhibit = lost;
    const auto unready = std::ranges::find_if(workload.pods, [&](const Pod& pod) { return turned_unready(pod, at); });
    if (unready != workload.pods.end()) {
        const auto& events = inquiry.evidence.cluster_events();
        const auto probe = std::ranges::find_if(events, [&](const ClusterEvent& event) {
            return event.object == unready->name() && event.message.starts_with("Readiness probe");
        });
        if (probe == events.end()) return cause;
        cause.words += ", as their readiness probe fails,";
        cause.fixes = {{.object = inquiry.evidence.object_of(name),
                        .setting = Setting::readiness_probe,
                        .advice = "Let readiness test only the pod itself, with time to answer when it is busy. Pods "
                                  "that all leave together serve nobody."}};
    } else if (std::ranges::any_of(workload.rollouts, [&](Span rollout) {
                   return rollout.widened(seen_late_by, time_to_queue).contains(at);
               })) {
        cause.words += " in its rollout,";
        cause.chain = {"Old pods were stopped before new ones were Ready."};
        cause.fixes = {{.object = inquiry.evidence.object_of(name),
                        .advice = "Roll it out with the strategy RollingUpdate, maxUnavailable 0 and some maxSurge."}};
    }
    return cause;
}

}  // namespace

std::optional<Cause> under_pressure(const Inquiry& inquiry, const std::string& workload) {
    const auto* fault = inquiry.fault_on({"Workload", "", workload});
    if (fault == nullptr || !fault->type.ends_with("_pressure")) return std::nullopt;
    const auto resource = fault->part->target()->side;
    return Cause{
        .code = Code::under_pressure,
        .workload = workload,
        .words = fmt::format("{} has too little {} left under the fault {},", workload, resource, fault->name),
        .condition = fault->name + " was in force",
        .fixes = {{.advice = fmt::format("Leave more {} to spare in its limits, or run more pods.", resource)}}};
}

std::optional<Cause> none_ready(const Inquiry& inquiry, const std::string& workload) {
    const auto loss = loss_of_pods(inquiry, workload);
    if (!loss || loss->lowest.value > 0) return std::nullopt;
    return missing(inquiry, workload, *loss);
}

void weigh_lost_pods(const Inquiry& inquiry, Cause& shortage) {
    const auto loss = loss_of_pods(inquiry, shortage.workload);
    if (!loss || loss->lowest.value > most_pods_left * loss->before) return;
    // Pods that are overloaded fail their probes, and that loss is no cause.
    if (loss->lowest.at > shortage.from.value_or(inquiry.harm.opening.from) + 1s) return;
    auto cause = missing(inquiry, shortage.workload, *loss);
    if (shortage.words.ends_with(',')) shortage.words.pop_back();
    cause.chain.push_back(fmt::format("The rest could not keep up: {}.", shortage.words));
    shortage = std::move(cause);
}

std::optional<Cause> cold_pods(const Inquiry& inquiry, const std::string& workload) {
    const auto& harm = inquiry.harm;
    const auto run = inquiry.evidence.timeline();
    const auto first_traffic = [&](const Pod& pod) { return std::max(*pod.ready, run.from); };
    const auto is_new = [&](const Pod& pod) {
        return Span{harm.opening.from - young, harm.opening.from + seen_late_by}.contains(first_traffic(pod));
    };
    const auto loaded = inquiry.evidence.load_span().value_or(run);
    const auto ready = inquiry.evidence.ready(workload);
    if (!ready) return std::nullopt;
    const double pods_then = std::ceil(inquiry.pods(workload, harm.opening));
    Held fresh;
    Held beside_them;
    Held grown;
    for (const auto& look : inquiry.waits.looks(workload, {harm.opening.from, loaded.to - 1s})) {
        const auto age = look.at - first_traffic(*look.pod);
        if (harm.opening.contains(look.at) && age <= young &&
            (is_new(*look.pod) || first_traffic(*look.pod) > harm.opening.from)) {
            fresh.add(look);
        } else if (harm.opening.contains(look.at) && first_traffic(*look.pod) < harm.opening.from - young) {
            beside_them.add(look);
        } else if (look.at > harm.whole.to && is_new(*look.pod) && ready->at(look.at) <= pods_then) {
            grown.add(look);
        }
    }
    const auto& pods = inquiry.workloads.at(workload).pods;
    if (std::ranges::none_of(pods, [&](const Pod& pod) { return pod.ready && is_new(pod); })) return std::nullopt;
    // With no old pod to compare, they must have got better with no help: from no more pods, and no less load.
    const bool by_old_pods = fresh.plainly_above(beside_them);
    if (!by_old_pods && (beside_them.mean() || !harm.load_went_on || !fresh.plainly_above(grown))) return std::nullopt;
    return Cause{
        .code = Code::pods_cold,
        .workload = workload,
        .words = fmt::format("new pods of {} are slow when they first take traffic,", workload),
        .condition = fmt::format("new pods of {} were still cold", workload),
        .chain = {fmt::format("In its first {} a pod held {} requests at once, against {} {}.", format_duration(young),
                              about(*fresh.mean()), about(by_old_pods ? *beside_them.mean() : *grown.mean()),
                              by_old_pods ? "in the older pods" : "later on")},
        .fixes = {
            {.object = inquiry.evidence.object_of(workload),
             .setting = Setting::readiness_probe,
             .advice = "Warm a pod up before it reports Ready: fill its caches and pools, and run its hot paths."}}};
}

std::optional<Cause> hot_pod(const Inquiry& inquiry, const std::string& workload) {
    const auto span = inquiry.harm.opening;
    std::map<const Pod*, Held> by_pod;
    const auto looks = inquiry.waits.looks(workload, span);
    for (const auto& look : looks) by_pod[look.pod].add(look);
    if (by_pod.size() < 2) return std::nullopt;
    const auto& [hottest, held] =
        *std::ranges::max_element(by_pod, {}, [](const auto& pod) { return pod.second.mean(); });
    Held others;
    double other_cores = 0;
    for (const auto& look : looks) {
        if (look.pod != hottest) others.add(look);
    }
    for (const auto* pod : std::views::keys(by_pod)) {
        if (pod != hottest) other_cores = std::max(other_cores, cores_of(inquiry, workload, pod).value_or(0));
    }
    // Near their capacity, pods that share a load evenly still differ in their queues, but not in the work that they
    // do.
    const auto cores = cores_of(inquiry, workload, hottest);
    constexpr double more_work = 2;
    const bool others_joined_late = inquiry.pods(workload, {span.from, span.from + 1s}) < 2;
    if (!held.plainly_above(others) || !cores || *cores < more_work * other_cores || others_joined_late)
        return std::nullopt;
    return Cause{
        .code = Code::load_skewed,
        .workload = workload,
        .words = fmt::format("one pod of {} takes most of the load", workload),
        .condition = fmt::format("one pod of {} took most of the load", workload),
        .chain = {fmt::format("{} held {} requests at once and used {:.0f}m of CPU. The others held {} each, and "
                              "used at most {:.0f}m.",
                              hottest->name(), about(*held.mean()), *cores * 1000, about(*others.mean()),
                              other_cores * 1000)},
        .fixes = {{.object = inquiry.evidence.object_of(workload),
                   .advice = "Spread the requests. Look for session affinity, routing by a key that is hot, or "
                             "callers that keep a few connections for ever. More pods will not help."}},
        .figures = {{"pod", hottest->name()}}};
}

std::optional<Cause> pinned_calls(const Inquiry& inquiry, const std::string& caller, const Inside& inside) {
    if (inside.callees.empty() || inside.in_hand < plainly) return std::nullopt;
    const auto& callee = inside.callees.front();
    if (std::llround(callee.open) != 1 || 2 * callee.waiting < callee.open ||
        !inquiry.workloads.contains(callee.workload))
        return std::nullopt;
    std::vector<double> cores;
    for (const auto& pod : inquiry.workloads.at(callee.workload).pods) {
        if (const auto used = cores_of(inquiry, callee.workload, &pod)) cores.push_back(*used);
    }
    if (cores.size() < 2 || std::ranges::max(cores) <= plainly * std::ranges::min(cores)) return std::nullopt;
    return Cause{
        .code = Code::load_skewed,
        .workload = callee.workload,
        .words = fmt::format("each pod of {} sends all its calls to {} over one connection, and so to one pod,", caller,
                             callee.name),
        .condition = fmt::format("calls stayed on a few pods of {}", callee.workload),
        .chain = {fmt::format("The busiest pod of {} used {:.0f}m of CPU, and the idlest {:.0f}m.", callee.workload,
                              std::ranges::max(cores) * 1000, std::ranges::min(cores) * 1000)},
        .fixes = {{.advice = "A Service balances connections, not calls. Open several, or balance in the client or in "
                             "a proxy. More pods will not help."}}};
}

}  // namespace peakproof::diagnosis
