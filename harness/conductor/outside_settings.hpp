#pragma once

#include <string>
#include <vector>

#include "harness/kube/client.hpp"
#include "harness/scenario/scenario_reader.hpp"

/// The user's own cluster has no fence, so what is deployed there is read for the hosts that it would reach.
namespace peakproof {

struct PresentSettings {
    std::vector<yaml::Node> objects;
    std::vector<std::string> warnings;  ///< One for each object that the login may not read.
};

/// The namespace's Services, and the ConfigMaps and Secrets there that the manifests use.
PresentSettings read_present_settings(const kube::Client& cluster, const std::vector<yaml::Node>& manifests,
                                      const std::string& name_space);

/// One BadInput lists every setting that names an outside host which is not under `allow_hosts`.
void refuse_outside_settings(const LoadedScenario& loaded, const std::string& name_space,
                             const std::vector<yaml::Node>& present);

}  // namespace peakproof
