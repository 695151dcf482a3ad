#pragma once

#include <string>
#include <vector>

#include "kind-cluster/cluster_home.hpp"

/// Each cluster is made and removed by a supervisor process. It reads a pipe from the cluster's owner, and so learns of
/// the owner's end however that comes.
namespace peakproof::lab {

/// The owner's hold on a new cluster. Dropping it removes the cluster and waits for that, unless it was kept.
class Ownership {
public:
    Ownership(Provider provider, const ClusterShape& shape);
    Ownership(const Ownership&) = delete;
    Ownership& operator=(const Ownership&) = delete;
    ~Ownership();

    const ClusterHome& home() const { return home_; }
    /// Throws, with the supervisor's last words, if it has ended.
    void require_running() const;

private:
    ClusterHome home_;
    Descriptor lifeline_;
    Descriptor log_;
    pid_t supervisor_ = 0;
};

/// The supervisor's main function.
void supervise(const std::string& name);

/// The clusters that are running. What is left of any other, as after a power cut, is removed first.
std::vector<ClusterHome> running_clusters();

/// Stops a cluster, and waits until nothing of it is left.
void remove_cluster(const ClusterHome& home);

}  // namespace peakproof::lab
