#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "manifests/rendering.hpp"
#include "model/history/events.hpp"
#include "model/scenario/namespaces.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Where a scenario is to run, which its charts must know.
struct Destination {
    std::string name_space;                      ///< If set, it overrides the scenario's and the manifests'.
    std::string fallback_namespace = "default";  ///< For when nothing names one.
    std::function<ClusterApis()> cluster;        ///< Unset where there is no cluster to ask.
};

struct ScenarioRequest {
    fs::path path;  ///< A file, or a folder that holds scenario.yaml.
    std::string variant;
    Overrides overrides;
    Destination destination;
};

struct LoadedScenario {
    Scenario scenario;
    fs::path file;
    fs::path folder;  ///< What the scenario's paths are relative to.
    Params params;
    RenderTarget target;                    ///< The run's namespace, and its cluster's APIs.
    std::vector<std::string> notes;         ///< For the user, on how the manifests were read.
    std::vector<yaml::Node> manifests;      ///< Of `deploy` and of throwaway servers, with params filled in.
    yaml::Node resolved;                    ///< Holds secrets. Only ${secret:NAME/KEY} is still unfilled.
    std::set<std::string> workloads_named;  ///< By its faults, checks and databases.
    StoredScenario stored;
    std::set<std::string> trigger_hosts;    ///< Those that translated ScaledObjects read.
    std::vector<std::string> translations;  ///< What was put in place of objects that the cluster does not know.
    std::optional<ScaleModel> scale_model;  ///< If set, the scenario and the manifests are the model's.
    std::shared_ptr<Secrets> secrets = std::make_shared<Secrets>();

    /// The run's own comes first.
    std::vector<std::string> namespaces() const { return namespaces_of(scenario, target.name_space); }
    std::string namespace_of(const yaml::Node& object) const {
        return peakproof::namespace_of(scenario, object, target.name_space);
    }
    std::vector<yaml::Node> manifests_in(const std::string& name_space) const {
        return objects_in(name_space, manifests, scenario, target.name_space);
    }
    /// The Service of the run that a host name means in its own namespace, or empty.
    std::string service_at(const std::string& host) const { return service_in_run(scenario, host, target.name_space); }
};

/// Reads a scenario and its manifests, and touches nothing. One BadInput lists every problem.
LoadedScenario read_scenario(const ScenarioRequest& request, const Catalogue& catalogue);

/// Fills ${secret:NAME/KEY}, once the cluster can be asked. `lookup` gets "NAME/KEY".
void fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue, const Lookup& lookup);

}  // namespace peakproof
