#pragma once

#include "harness/patch/tree.hpp"

namespace peakproof::patch {

/// The Application for which nais makes a Deployment, or an HPA, whose spec has this value. Throws Declined where nais
/// has no such setting.
yaml::Node with_deployment_field(yaml::Node application, Steps path, const yaml::Node& value);
yaml::Node with_autoscaler_field(yaml::Node application, Steps path, const yaml::Node& value);

}  // namespace peakproof::patch
