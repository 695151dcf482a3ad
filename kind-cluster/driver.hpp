#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kind-cluster/cluster_home.hpp"
#include "kind-cluster/fence/fence.hpp"
#include "kind-cluster/images/image.hpp"

namespace peakproof::lab {

/// What differs between the providers, for one cluster.
class Driver {
public:
    virtual ~Driver() = default;

    /// In the supervisor: makes the cluster, writes its kubeconfig, and stays for as long as it is `wanted`.
    virtual void host(const std::function<bool()>& wanted) = 0;
    /// In the owner, once there is a kubeconfig: whatever the nodes still need before they can run pods.
    virtual void prepare_nodes(const std::function<void()>& require_running) = 0;
    /// Once the nodes are Ready, each time that the cluster is obtained. Throws unless all pods are fenced in.
    virtual void raise_fence() = 0;
    virtual std::unique_ptr<Fence> fence() const = 0;
    virtual void save_logs(const fs::path& folder) = 0;
    /// Removes whatever exists of the cluster outside its folder.
    virtual void demolish() = 0;

    virtual void load(const Image& image) = 0;
    virtual void load_archive(const fs::path& archive) = 0;
    /// Gives an image that the nodes have a second name. Both are full names.
    virtual void tag(const std::string& held, const std::string& name) = 0;
    /// Sees to it that the nodes can get an image from its registry.
    virtual void pull(const std::string& image) = 0;

    virtual bool signs_kubelet_certificates() const = 0;
};

std::unique_ptr<Driver> embedded_driver(const ClusterHome& home);
std::unique_ptr<Driver> kind_driver(const ClusterHome& home);
std::unique_ptr<Driver> driver_for(const ClusterHome& home);

/// Copies the logs of a cluster that failed to a folder that outlives it, and returns a sentence that says where.
std::string preserve_logs(const ClusterHome& home);

}  // namespace peakproof::lab
