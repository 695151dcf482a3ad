#pragma once

#include <string>
#include <vector>

#include "checks/audit/options.hpp"
#include "checks/evidence/run.hpp"
#include "support/yaml.hpp"

namespace peakproof::fixing {

/// A sentence for each way in which the later objects reserve more or less than the earlier, or one that they do not.
std::vector<std::string> resources_in_words(const std::vector<yaml::Node>& before, const std::vector<yaml::Node>& after,
                                            const audit::Options& options);

/// What only the runs show: how far autoscalers went, and how long rollouts took.
std::vector<std::string> measured_in_words(const History& before, const History& after);

}  // namespace peakproof::fixing
