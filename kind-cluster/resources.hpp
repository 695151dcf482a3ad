#pragma once

#include <map>
#include <string>

#include "support/json.hpp"

namespace peakproof::lab {

using Substitutions = std::map<std::string, std::string>;

/// A file of kind-cluster/resources/, with each ${name} of `substitutions` replaced.
std::string resource(const std::string& name, const Substitutions& substitutions = {});

/// The same, read as YAML documents.
json::array resource_objects(const std::string& name, const Substitutions& substitutions = {});

}  // namespace peakproof::lab
