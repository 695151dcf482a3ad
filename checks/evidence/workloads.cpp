#include "checks/evidence/workloads.hpp"

#include <ranges>
#include <set>
#include <unordered_map>

#include "model/scenario/namespaces.hpp"

namespace peakproof::inline facts {
namespace {

bool reached(const std::optional<Duration>& step, Duration at) {
    return step && *step <= at;
}

double part_within(std::int64_t count, std::optional<Duration> first, std::optional<Duration> last, Span span) {
    if (!first || !last || !span.overlaps({*first, *last})) return 0;
    const double share =
        *first == *last ? 1 : ratio(span.shared_with({*first, *last}).count(), (*last - *first).count()).value_or(0);
    return share * static_cast<double>(count);
}

void advance(Pod& pod, const Timed<PodState>& state) {
    const auto mark = [&](std::optional<Duration>& step, bool now) {
        if (now && !step) step = state.at;
    };
    if (pod.last == nullptr) pod.appeared = state.at;
    pod.last = pod.states.emplace_back(&state);
    if (!state.ip.empty()) pod.ip = state.ip;
    mark(pod.scheduled, !state.node.empty());
    mark(pod.addressed, !state.ip.empty());
    mark(pod.started, state.started || state.ready);
    mark(pod.ready, state.ready);
    if (!pod.terminating) pod.killed = state.killed;
    mark(pod.terminating, state.terminating);
    mark(pod.gone, state.gone);
}

// A StatefulSet reuses names, so traffic goes to the last pod of that name to have appeared by then.
void hand_out_traffic(const History& history, std::vector<Pod>& pods) {
    std::unordered_map<std::string_view, std::vector<Pod*>> by_name;
    for (auto& pod : pods) by_name[pod.name()].push_back(&pod);
    // A response header names a pod without its namespace. One name in two namespaces is then nobody's.
    std::unordered_map<std::string, std::set<std::string_view>> by_own_name;
    for (const auto& name : std::views::keys(by_name)) by_own_name[locate(std::string(name)).name].insert(name);
    for (const auto& traffic : history.all<PodTraffic>()) {
        std::string_view name = traffic.pod;
        if (const auto meant = by_own_name.find(traffic.pod); !traffic.sampled && meant != by_own_name.end()) {
            if (meant->second.size() > 1) continue;
            name = *meant->second.begin();
        }
        const auto namesakes = by_name.find(name);
        if (namesakes == by_name.end()) continue;
        const Duration began =
            std::min(traffic.first_ok.value_or(traffic.at), traffic.first_failure.value_or(traffic.at));
        Pod* owner = namesakes->second.front();
        for (Pod* pod : namesakes->second) owner = pod->appeared <= began ? pod : owner;
        owner->traffic.push_back(&traffic);
    }
}

std::vector<Pod> pods_of(const History& history) {
    std::vector<Pod> pods;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    for (const auto& state : history.all<PodState>()) {
        if (state.harness) continue;
        const auto [place, fresh] = places.try_emplace({state.name, state.uid}, pods.size());
        if (fresh) pods.emplace_back();
        advance(pods[place->second], state);
    }
    hand_out_traffic(history, pods);
    for (const auto& kept : history.all<PodKept>()) {
        const auto is_meant = [&](const Pod& pod) { return pod.name() == kept.pod && pod.appeared <= kept.at; };
        const auto found = std::ranges::find_last_if(pods, is_meant);
        if (!found.empty()) found.front().kept_for = kept.length;
    }
    return pods;
}

std::vector<Span> rollouts_of(const Workload& workload, Duration end) {
    std::vector<Span> rollouts;
    bool rolling = false;
    for (const auto* state : workload.states) {
        if (state->rolling && !rolling) rollouts.push_back({state->at, end});
        if (!state->rolling && rolling) rollouts.back().to = state->at;
        rolling = state->rolling;
    }
    for (auto& rollout : rollouts) {
        const Span replacing = rollout.widened(0s, 1s);
        for (const auto& pod : workload.pods) {
            if (pod.terminating && replacing.contains(*pod.terminating)) {
                rollout.to = std::max(rollout.to, pod.gone.value_or(end));
            }
        }
    }
    return rollouts;
}

}  // namespace

std::optional<Duration> Pod::first_ok() const {
    std::optional<Duration> first;
    for (const auto* record : traffic) {
        if (record->first_ok && (!first || record->first_ok < first)) first = record->first_ok;
    }
    return first;
}

Answers Pod::answers(Span span, bool sampled, std::string_view load) const {
    Answers answers;
    for (const auto* record : traffic) {
        if (record->sampled != sampled || (!load.empty() && record->load != load)) continue;
        answers.ok += part_within(record->ok, record->first_ok, record->last_ok, span);
        answers.failed += part_within(record->failed, record->first_failure, record->last_failure, span);
    }
    return answers;
}

std::int64_t Workload::max_replicas() const {
    std::int64_t most = states.empty() ? 1 : 0;
    for (const auto* state : states) most = std::max(most, state->desired);
    for (const auto* state : autoscaler) most = std::max(most, state->max);
    return most;
}

Census Workload::census(Duration at) const {
    Census census;
    for (const auto& pod : pods) {
        if (!reached(pod.started, at) || reached(pod.gone, at)) continue;
        ++(reached(pod.terminating, at) ? census.terminating : census.replicas);
    }
    const auto next = std::ranges::upper_bound(states, at, {}, &Timed<WorkloadState>::at);
    if (next != states.begin() && rolling(at)) {
        census.surge = std::max<std::int64_t>(0, census.replicas - (*std::prev(next))->desired);
        census.replicas -= census.surge;
    }
    return census;
}

bool Workload::rolling(Duration at) const {
    return std::ranges::any_of(rollouts, [&](Span rollout) { return rollout.contains(at); });
}

std::vector<Duration> Workload::changes(Span span) const {
    std::set<Duration> times{span.from};
    for (const auto& pod : pods) {
        for (const auto& step : {pod.started, pod.terminating, pod.gone}) {
            if (step && span.contains(*step)) times.insert(*step);
        }
    }
    return {times.begin(), times.end()};
}

Workloads workloads_of(const History& history) {
    Workloads workloads;
    for (const auto& state : history.all<WorkloadState>()) workloads[state.name].states.push_back(&state);
    for (const auto& state : history.all<AutoscalerState>()) workloads[state.workload].autoscaler.push_back(&state);
    for (auto& pod : pods_of(history)) {
        workloads[pod.last->workload.empty() ? pod.name() : pod.last->workload].pods.push_back(std::move(pod));
    }
    for (auto& [name, workload] : workloads) {
        workload.name = name;
        workload.rollouts = rollouts_of(workload, history.end());
        std::erase_if(workload.rollouts, [&](Span rollout) { return rollout.to <= timeline(history).from; });
    }
    return workloads;
}

PodsByName::PodsByName(const Workloads& workloads) {
    for (const auto& [name, workload] : workloads) {
        for (const auto& pod : workload.pods) pods_.emplace(pod.name(), &pod);
    }
}

const Pod* PodsByName::find(std::string_view name, Duration at) const {
    const Pod* found = nullptr;
    for (auto [named, end] = pods_.equal_range(name); named != end; ++named) {
        const auto* pod = named->second;
        if (pod->appeared <= at && (found == nullptr || pod->appeared > found->appeared)) found = pod;
    }
    return found;
}

std::vector<const Pod*> pods_behind(const History& history, const Workloads& workloads, const std::string& service) {
    std::set<std::string_view> names;
    for (const auto& endpoint : history.all<EndpointState>()) {
        if (endpoint.service == service) names.insert(endpoint.pod);
    }
    std::vector<const Pod*> pods;
    for (const auto& [name, workload] : workloads) {
        for (const auto& pod : workload.pods) {
            if (names.contains(pod.name())) pods.push_back(&pod);
        }
    }
    return pods;
}

}  // namespace peakproof::inline facts
