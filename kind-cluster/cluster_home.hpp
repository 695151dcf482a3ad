#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "kind-cluster/lab_cluster.hpp"
#include "support/descriptor.hpp"

namespace peakproof::lab {

/// A cluster's private folder under the state directory, and what it records.
struct ClusterHome {
    std::string name;
    Provider provider = Provider::embedded;
    ClusterShape shape;

    static ClusterHome create(Provider provider, const ClusterShape& shape);
    static ClusterHome read(const std::string& name);
    static std::vector<ClusterHome> all();
    /// Held while a folder is made, removed or judged abandoned.
    [[nodiscard]] static Descriptor lock_all();

    fs::path folder() const;
    fs::path kubeconfig() const { return folder() / "kubeconfig"; }

    bool runs_without_supervisor() const { return provider == Provider::kind; }
    bool kept() const { return fs::exists(folder() / "kept"); }
    void keep() const { write_file(folder() / "kept", ""); }

    struct Claim {
        Descriptor cluster;
        Descriptor cache;  ///< Shared with other clusters, whatever their state directories.
    };
    /// Makes this process the supervisor, until the result is closed or the process dies.
    [[nodiscard]] Claim claim() const;
    std::optional<pid_t> supervisor() const;
};

/// The zone of a node, counted from 1; empty if the shape has no zones.
std::string zone_of(const ClusterShape& shape, int node);

/// kube-controller-manager's flags for the shape's timings, without their dashes.
std::map<std::string, std::string> autoscaler_flags(const ClusterShape& shape);

/// "3 nodes in zones a, b; HPA sync period 2 s, not 15 s"
std::string describe_shape(const ClusterShape& shape);

/// A phrase for each timing that is not production's.
std::vector<std::string> timing_differences(const ClusterShape& shape);

}  // namespace peakproof::lab
