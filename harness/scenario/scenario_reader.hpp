#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/history/events.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

struct ScenarioRequest {
    fs::path path;  ///< A file, or a folder that holds scenario.yaml.
    std::string variant;
    Overrides overrides;
};

struct LoadedScenario {
    Scenario scenario;
    fs::path folder;  ///< What the scenario's paths are relative to.
    Params params;
    std::vector<yaml::Node> manifests;      ///< Of `deploy` and of throwaway servers, with params filled in.
    yaml::Node resolved;                    ///< Holds secrets. Only ${secret:NAME/KEY} is still unfilled.
    std::set<std::string> workloads_named;  ///< By its faults, checks and databases.
    StoredScenario stored;
    std::set<std::string> trigger_hosts;    ///< Those that translated ScaledObjects read.
    std::vector<std::string> translations;  ///< What was put in place of objects that the cluster does not know.
    std::shared_ptr<Secrets> secrets = std::make_shared<Secrets>();
};

/// Reads a scenario and its manifests, and touches nothing. One BadInput lists every problem.
LoadedScenario read_scenario(const ScenarioRequest& request, const Catalogue& catalogue);

/// Fills ${secret:NAME/KEY}, once the cluster can be asked. `lookup` gets "NAME/KEY".
void fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue, const Lookup& lookup);

}  // namespace peakproof
