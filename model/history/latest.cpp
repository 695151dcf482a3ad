#include "model/history/latest.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace peakproof {
namespace {

constexpr Duration windows_kept = 10min;

struct Update {
    Latest& latest;
    Duration at;

    void operator()(const auto& /*other*/) const {}
    void operator()(const WorkloadState& state) const {
        const auto before = std::exchange(latest.workloads[state.name], state);
        if (state.desired != before.desired || state.ready > before.ready) latest.resized[state.name] = at;
    }
    void operator()(const AutoscalerState& state) const { latest.autoscalers[state.workload] = state; }
    void operator()(const Coverage& coverage) const { latest.observers[coverage.observer] = coverage; }
    void operator()(const LagSample& sample) const {
        latest.lags[SourceId::lag(sample.group, sample.topic)] = sample;
        latest.lag_changed = at;
    }
    void operator()(const QueryCount& /*count*/) const { latest.counts_changed = at; }
    void operator()(const GaugeSample& sample) const { latest.gauges[sample.gauge] = sample.value; }
    void operator()(const Reconciled& tally) const { latest.reconciled[{tally.output, tally.agent}] = tally; }
    void operator()(const PlannedOutage& outage) const { latest.memory.add(outage); }
    void operator()(const LoadEnded& ended) const { latest.loads_ended.push_back(ended); }

    void operator()(const PhaseBegan& began) const {
        latest.phase = began.phase;
        if (began.phase == Phase::load) latest.load_began = at;
    }

    void operator()(const ContainerStarted& container) const {
        latest.containers[container.id] = container;
        latest.memory.add(container);
    }

    void operator()(const ContainerEnded& ended) const {
        latest.containers.erase(ended.id);
        latest.memory.add(ended);
    }

    void operator()(const ContainerUsage& usage) const {
        if (latest.phase == Phase::load) latest.memory.add(usage, at);
    }

    void operator()(const PodState& state) const {
        latest.pods[state.uid] = state;
        if (!state.gone) return;
        latest.pods.erase(state.uid);
        latest.pod_warnings.erase(state.name);
    }

    void operator()(const ClusterEvent& event) const {
        if (event.kind == "Pod" &&
            std::ranges::contains(std::views::values(latest.pods), event.object, &PodState::name))
            latest.pod_warnings[event.object] = event.message;
    }

    void operator()(const FaultEvent& event) const {
        if (event.stage == FaultStage::applied) latest.active_faults.insert(event.fault);
        if (event.stage == FaultStage::reverted) latest.active_faults.erase(event.fault);
    }

    void operator()(const LoadWindow& window) const {
        latest.memory.add(window);
        auto& windows = latest.windows[window.load];
        windows.push_back(window);
        while (windows.front().start < window.start - windows_kept) windows.pop_front();
    }

    void operator()(const DatabaseLimits& limits) const {
        latest.databases[limits.database].datname = limits.datname;
        const auto own = limits.database_limits.find(limits.datname);
        latest.databases[limits.database].limit = own != limits.database_limits.end()
                                                      ? std::min(own->second, limits.max_connections)
                                                      : limits.max_connections;
    }

    void operator()(const ConnectionsChanged& changed) const {
        auto& use = latest.databases[changed.database];
        for (const auto& group : changed.groups) {
            const auto key = fmt::format("{}\n{}\n{}\n{}", group.address, group.role, group.application, group.datname);
            use.connections += group.count - std::exchange(use.groups[key], group.count);
            if (group.count == 0) use.groups.erase(key);
        }
    }
};

}  // namespace

void Latest::apply(const Record& record) {
    std::visit(Update{*this, record.at}, record.event);
}

LoadWindow Latest::recent(const std::string& load, Duration length) const {
    LoadWindow total{.load = load};
    const auto found = windows.find(load);
    if (found == windows.end()) return total;
    total.start = found->second.back().start + 1s - length;
    for (const auto& window : found->second) {
        if (window.start >= total.start) total.add(window);
    }
    return total;
}

std::vector<PodState> Latest::pods_of(const std::string& workload) const {
    return std::views::values(pods) |
           std::views::filter([&](const PodState& pod) { return pod.workload == workload; }) |
           std::ranges::to<std::vector>();
}

std::int64_t waiting_messages(const LagSample& sample) {
    std::int64_t waiting = 0;
    for (const auto& partition : sample.partitions) waiting += partition.waiting();
    return waiting;
}

}  // namespace peakproof
