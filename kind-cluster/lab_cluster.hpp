#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/scenario/cluster_shape.hpp"
#include "support/files.hpp"

namespace peakproof {

namespace lab {
class Fence;
}

BOOST_DEFINE_ENUM_CLASS(Provider, embedded, kind)

/// Tells the user of a step that takes a while.
using Progress = std::function<void(const std::string&)>;

/// As `provide_images` takes them.
struct WantedImages {
    std::set<std::string> names;
    std::map<std::string, ImageSource> sources;
};

/// A cluster that peakproof made. Destroying the object removes the cluster, unless it was kept or reused.
class LabCluster {
public:
    virtual ~LabCluster() = default;

    virtual std::string name() const = 0;
    virtual fs::path kubeconfig() const = 0;
    /// How it differs from production, each a short phrase, shortened timings included.
    virtual std::vector<std::string> differences() const = 0;

    /// Puts each named image on every node: from `sources`, whose paths are absolute; else assembled by peakproof; else
    /// from the local container engine; else from its registry.
    virtual void provide_images(const std::set<std::string>& names,
                                const std::map<std::string, ImageSource>& sources) = 0;
    /// Waits for those that the cluster was obtained with, and throws as `provide_images` would.
    virtual void await_images() = 0;
    /// Puts this very program on every node, and returns the image's name.
    virtual std::string provide_own_image() = 0;

    /// What keeps its pods from the outside, with a record that begins now.
    virtual std::unique_ptr<lab::Fence> fence() const = 0;

    /// Copies its logs to a folder that outlives it, and returns a sentence that says where.
    virtual std::string save_logs() const = 0;

    /// Lets the cluster outlive this object and this process.
    virtual void keep() = 0;
};

/// Reuses the provider's kept cluster, or starts one. Returns once its nodes are Ready and fenced, with the metrics pod
/// on its way. Throws BadInput if the kept cluster has another shape. `images` begin to load while it starts.
std::unique_ptr<LabCluster> obtain_cluster(Provider provider, const ClusterShape& shape, const Progress& progress,
                                           const WantedImages& images = {});

/// kind if a container engine answers, else embedded.
Provider automatic_provider();
Provider provider_named(const std::string& name);  ///< "auto" too.

}  // namespace peakproof
