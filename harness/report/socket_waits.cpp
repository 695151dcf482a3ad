#include "harness/report/socket_waits.hpp"

#include <ranges>

namespace peakproof::report {
namespace {

/// Looks grow rarer with more pods, to 20 s apart at a thousand. After a longer silence, nothing is known.
constexpr Duration longest_between_looks = 30s;

struct SocketLook {
    Duration at;
    const PodSockets::Reading* reading;
};

}  // namespace

double SocketWaits::mean(const Counts& counts) const {
    const auto sum = std::ranges::fold_left(std::views::values(counts), std::int64_t{0}, std::plus());
    return ratio(sum, std::ssize(in_hand)).value_or(0);
}

std::int64_t SocketWaits::most(const Counts& counts) {
    return counts.empty() ? 0 : std::ranges::max(std::views::values(counts));
}

std::map<std::string, SocketWaits> socket_waits(const History& history, const Workloads& workloads) {
    const PodsByName pods(workloads);
    std::map<const Pod*, std::vector<SocketLook>> by_pod;
    for (const auto& sockets : history.all<PodSockets>()) {
        for (const auto& reading : sockets.readings) {
            // One that is leaving has stopped listening, and its callers' connections then look like calls of its own.
            const auto* pod = pods.find(reading.pod, sockets.at);
            if (pod != nullptr && sockets.at < pod->serving().to) by_pod[pod].push_back({sockets.at, &reading});
        }
    }
    const Span whole = timeline(history);
    const auto second_of = [&](Duration at) { return (std::clamp(at, whole.from, whole.to) - whole.from) / 1s; };
    std::map<std::string, SocketWaits> found;
    const auto count = [&](SocketWaits& waits, const PodSockets::Reading& reading, std::int64_t second) {
        waits.unread[second] += reading.unread;
        waits.in_hand[second] += reading.in_hand;
        for (const auto& [to, open, waiting, waited] : reading.calls) {
            const auto* callee = to.kind == "Pod" ? pods.find(to.name, whole.to) : nullptr;
            if (to.kind == "Pod" && callee == nullptr) continue;  // One of peakproof's own.
            auto& calls = waits.calls[callee != nullptr ? workload_of(*callee) : to.name];
            calls.open[second] += open;
            calls.waiting[second] += waiting;
        }
    };
    // Each look stands until the pod's next, so pods on nodes that are looked at apart still add up.
    for (const auto& [pod, looks] : by_pod) {
        for (std::size_t index = 0; index < looks.size(); ++index) {
            const auto [at, reading] = looks[index];
            const bool followed = index + 1 < looks.size() && looks[index + 1].at - at <= longest_between_looks;
            const auto until = second_of(followed ? looks[index + 1].at : at + 1s);
            for (auto second = second_of(at); second < until; ++second)
                count(found[workload_of(*pod)], *reading, second);
        }
    }
    return found;
}

}  // namespace peakproof::report
