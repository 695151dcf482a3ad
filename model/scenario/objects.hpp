#pragma once

#include <string>

#include "support/yaml.hpp"

// What is the same in every Kubernetes object that a scenario deploys.
namespace peakproof {

/// "Deployment/api". An object that leaves its name to the cluster goes by its generateName.
std::string kind_and_name(const yaml::Node& object);

/// The spec of the pods that an object makes, or of a Pod itself. Null if it makes none.
const yaml::Node* pod_spec_of(const yaml::Node& object);
yaml::Node* pod_spec_of(yaml::Node& object);

}  // namespace peakproof
