#include "harness/conductor/crash_loops.hpp"

#include <ranges>
#include <utility>

#include <fmt/format.h>

namespace peakproof {
namespace {

// While other pods are still starting. The back-off has by then given them 70 s.
constexpr std::int64_t deaths_among_slow_starters = 5;
// kube-proxy takes up to a second to route to a pod that has become Ready.
constexpr Duration time_to_take_effect = 2s;
// Longer than the back-off that follows a second crash.
constexpr Duration time_to_stay_up = 15s;

}  // namespace

std::int64_t deaths_of(const PodState& pod) {
    return pod.restarts + (pod.down ? 1 : 0);
}

void CrashLoops::see(const std::vector<PodState>& pods, std::size_t achieved, Duration now) {
    if (std::exchange(achieved_, achieved) != achieved) achieved_at_ = now;
    auto before = std::exchange(pods_, {});
    for (const auto& pod : pods) {
        const auto known = before.find(pod.uid);
        // What a pod went through before the run is not held against it.
        auto seen = known != before.end() ? known->second : Seen{pod, pod.restarts};
        if (pod.down || pod.restarts > seen.pod.restarts) seen.crashed_at = now;
        if (now < achieved_at_ + time_to_take_effect) seen.excused = pod.restarts + 1;
        seen.pod = pod;
        pods_[pod.uid] = std::move(seen);
    }
}

std::optional<PodState> CrashLoops::hopeless(Pending pending) const {
    if (pending == Pending::job) return std::nullopt;
    const auto limit = pending == Pending::workloads ? deaths_among_slow_starters : deaths_in_a_loop;
    for (const auto& [pod, excused, crashed_at] : std::views::values(pods_)) {
        if (!pod.ready && !pod.terminating && deaths_of(pod) >= limit && deaths_of(pod) > excused) return pod;
    }
    return std::nullopt;
}

std::set<std::string> CrashLoops::crashed() const {
    std::set<std::string> workloads;
    for (const auto& seen : std::views::values(pods_)) {
        if (seen.crashed_at) workloads.insert(seen.pod.workload);
    }
    return workloads;
}

std::string CrashLoops::unsteady(Duration now) const {
    for (const auto& [pod, excused, crashed_at] : std::views::values(pods_)) {
        if (crashed_at && !pod.terminating && now < *crashed_at + time_to_stay_up)
            return fmt::format("the pod {} has crashed, and has yet to stay up", pod.name);
    }
    return {};
}

}  // namespace peakproof
