#pragma once

#include <string>
#include <vector>

#include "harness/kube/client.hpp"
#include "support/yaml.hpp"

namespace peakproof {

/// A namespace's objects of the kinds that the audit reads, by GET alone. Secrets are not listed: those that a
/// workload takes variables from are read by name, where that is allowed. Throws BadInput if there is no such
/// namespace.
std::vector<yaml::Node> fetch_objects(const kube::Client& cluster, const std::string& name_space);

}  // namespace peakproof
