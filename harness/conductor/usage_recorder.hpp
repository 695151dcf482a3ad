#pragma once

#include <map>
#include <string>
#include <thread>

#include "harness/conductor/first_metrics.hpp"
#include "harness/conductor/series_usage.hpp"
#include "harness/faults/fault_context.hpp"
#include "harness/kube/client.hpp"
#include "kind-cluster/usage/usage_server.hpp"
#include "model/history/run_log.hpp"

namespace peakproof {

/// Records what the run's containers use, until it is destroyed: from their cgroups and sockets on a lab cluster,
/// and else from the source that the scenario names, or the metrics API if the run may read that. Where it cannot look
/// it records nothing, and the verdict says so. On a lab cluster it also gives the autoscalers their first metrics.
class UsageRecorder {
public:
    /// Of `tools` it uses only what reads. `warn` is told once if the scenario's source fails.
    UsageRecorder(const FaultTools& tools, std::function<void(const std::string&)> warn);

private:
    /// Each returns how long to wait before the next look.
    Duration read_cgroups(const std::stop_token& stop);
    Duration read_metrics_api(const std::stop_token& stop);
    Duration read_users_cluster(const std::stop_token& stop);
    Duration read_kubelets(const std::stop_token& stop);
    Duration read_prometheus();
    void record_series(const std::vector<ContainerSeries>& seen);
    std::map<std::string, std::set<std::string>> containers_by_node() const;
    void find_readers();
    void offer_first_readings(const CgroupLooks& before, const std::stop_token& stop);
    void record_sockets(const std::map<std::string, lab::Exchanges>& by_container, Duration at);
    ObjectRef service_with(const std::string& address);
    std::vector<ContainerSeries> in_all_namespaces(
        const std::function<std::vector<ContainerSeries>(const std::string&)>& read) const;

    kube::Client cluster_;
    const Scenario& scenario_;
    std::vector<std::string> namespaces_;
    RunLog& log_;
    UsageSource source_;
    decltype(FaultTools::ask_agent) ask_agent_;
    std::function<void(const std::string&)> warn_;
    SeriesUsage series_;
    bool source_has_answered_ = false;
    int source_failures_ = 0;
    std::map<std::string, std::string> readers_;  ///< The usage pod of each node.
    CgroupLooks counted_;
    std::map<std::string, std::string> services_;  ///< By cluster address; empty for one that is no Service's.
    int looks_ = 0;
    bool gave_first_readings_ = false;
    std::jthread thread_;
};

}  // namespace peakproof
