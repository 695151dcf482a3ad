#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "harness/conductor/site.hpp"
#include "harness/kube/watch.hpp"
#include "kind-cluster/fence/fence.hpp"

namespace peakproof {

/// A run's use of a lab cluster's fence: it opens `allow_hosts` to the run's namespace, and tells of every other host
/// that a pod there tries. The openings close with this object, unless the pods are kept or an undo is still owed.
class RunFence {
public:
    struct Listener {
        /// Once for each host and workload, from one thread at a time. The last may come from the destructor.
        std::function<void(const OutsideCall&)> on_call;
        Progress warn;
    };

    /// The run must hold the namespace. Throws if the fence cannot be set, and BadInput for a pod that it cannot hold.
    RunFence(const Site& site, const LoadedScenario& loaded, std::string name_space, Listener listener);
    RunFence(const RunFence&) = delete;
    RunFence& operator=(const RunFence&) = delete;
    ~RunFence();

    bool has_way_out() const { return fence_->has_way_out(); }

private:
    void note_pod(const json::value& pod);
    std::map<std::string, std::string> workloads() const;
    lab::Addresses allowed_addresses() const;
    void follow(const std::stop_token& stop);
    void tell_of_names();
    void tell_of_addresses();
    void tell(const std::string& host, const std::string& workload);

    const Site& site_;
    const LoadedScenario& loaded_;
    std::string name_space_;
    Listener listener_;
    std::unique_ptr<lab::Fence> fence_;
    std::set<std::string> allowed_;
    lab::Addresses open_;
    std::map<std::string, std::set<std::string>> lookups_;  ///< By the pod's address.
    std::set<lab::Attempt> weighed_;
    std::set<std::string> refused_names_;
    lab::Addresses behind_names_;
    std::set<std::pair<std::string, std::string>> told_;
    mutable std::mutex mutex_;
    std::map<std::string, std::string> workloads_;  ///< By the address of each pod that the namespace has had.
    kube::Watch pods_;
    std::jthread follower_;
};

/// What to tell a user whose run failed after these calls.
std::string advice_on(const std::vector<OutsideCall>& calls, bool has_way_out);

}  // namespace peakproof
