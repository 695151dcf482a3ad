#pragma once

#include "harness/scenario/scenario_reader.hpp"

namespace peakproof {

/// The objects that a scenario deploys, with params filled in. Where it deploys any, the workloads and Services
/// that the scenario names must be among them.
std::vector<yaml::Node> read_deployment(const LoadedScenario& loaded, Findings& findings);

bool is_workload(std::string_view kind);
bool is_nais_application(const yaml::Node& object);

/// The defaults that an object's annotation peakproof.dev/params gives.
Params declared_params(const yaml::Node& object);
/// Fills the scenario's params, and failing those the object's own defaults.
void fill_params(yaml::Node& object, const LoadedScenario& loaded, Findings& findings);

/// The scenario's namespace, else the one that its manifests name, else empty.
std::string stated_namespace(const LoadedScenario& loaded);

}  // namespace peakproof
