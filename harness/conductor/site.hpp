#pragma once

#include <map>
#include <memory>

#include "harness/kube/client.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "kind-cluster/lab_cluster.hpp"
#include "model/history/run_log.hpp"

namespace peakproof {

struct SiteOptions {
    std::string provider = "auto";
    std::string context;  ///< If set, the user's own cluster instead of a lab.
    std::string name_space;
    std::string image;                             ///< Of peakproof itself, on the user's own cluster.
    std::map<std::string, std::string> image_map;  ///< Names in the manifests, to names that the cluster can pull.
    std::vector<std::string> trusted;              ///< KIND/NAME of settings there that the run cannot read.
    bool keep = false;
};

/// The cluster on which one or more runs take place.
class Site {
public:
    /// Reads the kubeconfig of a context. A lab cluster starts only in `open`.
    explicit Site(SiteOptions options);

    bool is_lab() const { return options_.context.empty(); }
    const SiteOptions& options() const { return options_; }

    /// For reading a scenario that is to run here. On a lab cluster, each call offers another namespace.
    Destination destination() const;

    /// Puts plain objects in the place of nais and KEDA ones, unless the cluster serves those itself.
    void translate(LoadedScenario& loaded) const;

    /// Refuses, before anything is touched, a scenario that must not run here.
    void admit(const LoadedScenario& loaded) const;

    /// Refuses any host outside the run's namespaces that the scenario does not allow by name.
    void require_allowed_hosts(const LoadedScenario& loaded) const;

    /// Starts the lab cluster if need be, and gives it the scenario's images.
    void open(const LoadedScenario& loaded, const Progress& progress);

    const kube::Client& cluster() const { return *cluster_; }
    LabCluster* lab() const { return lab_.get(); }  ///< Null until it is open, and on the user's cluster.
    const std::string& own_image() const { return options_.image; }
    std::string image_of(const json::object& container) const;  ///< After --map-image.
    ClusterFacts facts(const LoadedScenario& loaded) const;
    std::optional<fs::path> kept_kubeconfig() const;
    /// Returns a sentence that says where they are, or nothing if there is no lab cluster.
    std::string save_logs() const { return lab_ ? lab_->save_logs() : ""; }

private:
    WantedImages images_of(const LoadedScenario& loaded) const;
    void require_opt_in(const std::string& name_space) const;
    void admit_on_context(const LoadedScenario& loaded) const;

    SiteOptions options_;
    Provider provider_ = Provider::embedded;
    std::unique_ptr<LabCluster> lab_;
    std::optional<kube::Client> cluster_;
};

/// Calls `visit` on each container that names an image.
void for_each_container(json::value& object, const std::function<void(json::object&)>& visit);

}  // namespace peakproof
