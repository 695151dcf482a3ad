#pragma once

#include <map>
#include <string>
#include <thread>

#include "harness/kube/client.hpp"
#include "kind-cluster/usage/usage_server.hpp"
#include "model/history/run_log.hpp"

namespace peakproof {

/// Records what the namespace's containers use, until it is destroyed: from their cgroups and sockets on a lab cluster, and else
/// from the metrics API, if the run may read that. Where it cannot look it records nothing, and the verdict says so.
class UsageRecorder {
public:
    UsageRecorder(kube::Client cluster, std::string name_space, bool on_lab, RunLog& log);

private:
    struct Counted {
        lab::CgroupCounters counters;
        Duration at{};
    };

    /// Each returns how long to wait before the next look.
    Duration read_cgroups(const std::stop_token& stop);
    Duration read_metrics_api(const std::stop_token& stop);
    void find_readers();
    void record_sockets(const std::map<std::string, lab::Exchanges>& by_container, Duration at);
    ObjectRef owner_of(const std::string& address);

    kube::Client cluster_;
    std::string name_space_;
    RunLog& log_;
    std::map<std::string, std::string> readers_;  ///< The usage pod of each node.
    std::map<std::string, Counted> counted_;      ///< By container id.
    std::map<std::string, std::string> services_;  ///< By cluster address; empty for one that is no Service's.
    std::jthread thread_;
};

}  // namespace peakproof
