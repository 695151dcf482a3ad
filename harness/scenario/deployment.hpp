#pragma once

#include "harness/scenario/scenario_reader.hpp"

namespace peakproof {

/// Settles the run's namespace, and reads the objects that the scenario deploys there, with params filled in. Where it
/// deploys any, the workloads, Services and Jobs that the scenario names must be among them.
void read_deployment(LoadedScenario& loaded, const Destination& destination, Findings& findings);

bool is_workload(std::string_view kind);
bool is_nais_application(const yaml::Node& object);

/// The defaults that an object's annotation peakproof.dev/params gives.
Params declared_params(const yaml::Node& object);
/// Fills the scenario's params, and failing those the object's own defaults.
void fill_params(yaml::Node& object, const LoadedScenario& loaded, Findings& findings);

}  // namespace peakproof
