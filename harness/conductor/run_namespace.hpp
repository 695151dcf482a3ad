#pragma once

#include "harness/conductor/own_pods.hpp"
#include "harness/conductor/rest.hpp"
#include "harness/conductor/site.hpp"

namespace peakproof {

/// The namespace of one run. One that the run created is deleted with it, unless it is to be kept.
class RunNamespace {
public:
    RunNamespace(const Site& site, std::string name_space);
    RunNamespace(const RunNamespace&) = delete;
    RunNamespace& operator=(const RunNamespace&) = delete;
    ~RunNamespace();

    /// Fills ${secret:NAME/KEY} from the scenario's own manifests, or else from the namespace.
    void fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue) const;

    /// Applies the manifests step by step, with each gateway in place before any workload starts.
    void deploy(const LoadedScenario& loaded, const RunIdentity& run, OwnPods& own_pods, Rest& rest) const;

    /// Sees to it that the guardian can uncordon nodes.
    void admit_node_faults() const;

private:
    void apply(const yaml::Node& manifest, const RunIdentity& run) const;
    void send(const yaml::Node& manifest, const json::value& object) const;
    void remove(const yaml::Node& manifest) const;
    std::string collection_of(const yaml::Node& manifest) const;
    void tell_metrics_pod(const Scenario& scenario) const;

    const Site& site_;
    std::string name_space_;
    bool created_ = false;
};

}  // namespace peakproof
