#pragma once

#include <string>
#include <vector>

#include "model/scenario/placeholders.hpp"

namespace peakproof {

/// From --set. A key is a param, or a dotted path into the scenario.
using Overrides = std::map<std::string, std::string>;

/// The values of a repeated NAME=VALUE flag. An error does not quote them, as they may be secret.
Overrides parse_assignments(std::string_view flag, const std::vector<std::string>& assignments);

/// Takes `params` and `variants` out of the document, applies the overrides, and returns the params in force.
Params settle_params(yaml::Node& root, const std::string& variant, const Overrides& overrides, Findings& findings);

}  // namespace peakproof
