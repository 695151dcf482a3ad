#pragma once

#include <deque>
#include <map>
#include <set>

#include "model/history/events.hpp"
#include "model/history/memory_trends.hpp"

namespace peakproof {

/// The present, as the events so far describe it. It steers the run and feeds the live view; checks never see it.
struct Latest {
    struct DatabaseUse {
        std::string datname;
        std::int64_t connections = 0;
        std::int64_t limit = 0;
        std::map<std::string, std::int64_t> groups;
    };

    Phase phase = Phase::cluster;
    std::optional<Duration> load_began;
    std::map<std::string, PodState> pods;                ///< By uid, until they are gone.
    std::map<std::string, std::string> pod_warnings;     ///< By name: the last Warning about each of those.
    std::map<std::string, ContainerStarted> containers;  ///< By id, while they run.
    MemoryTrends memory;
    std::map<std::string, WorkloadState> workloads;
    std::map<std::string, Duration> resized;  ///< By workload: when its size last changed, or it gained a pod.
    std::map<std::string, AutoscalerState> autoscalers;  ///< By workload.
    std::map<SourceId, Coverage> observers;
    std::map<std::string, DatabaseUse> databases;
    std::map<SourceId, LagSample> lags;
    std::map<std::pair<SourceId, std::int64_t>, Reconciled> reconciled;  ///< By output and agent.
    Duration lag_changed{};
    Duration counts_changed{};
    std::map<SourceId, double> gauges;
    std::map<std::string, std::deque<LoadWindow>> windows;  ///< By load; the last ten minutes.
    std::vector<LoadEnded> loads_ended;
    std::set<std::string> active_faults;

    void apply(const Record& record);

    /// The windows of a load's last `length`, added up.
    LoadWindow recent(const std::string& load, Duration length) const;
    std::vector<PodState> pods_of(const std::string& workload) const;
};

/// Messages that wait. With no commit on a partition, that is all that it holds.
std::int64_t waiting_messages(const LagSample& sample);

}  // namespace peakproof
