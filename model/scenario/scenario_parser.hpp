#pragma once

#include "model/scenario/scenario.hpp"

namespace peakproof {

/// A run that is over is not asked again whether its faults would fit into its load.
enum class Reading { to_run, to_judge };

/// Reads a document whose placeholders are already filled. References to workloads and Services stay in `findings`.
Scenario parse_scenario(const yaml::Node& root, const Catalogue& catalogue, Findings& findings,
                        Reading reading = Reading::to_run);

/// Reports each reference of this kind that is not in `names`.
void check_references(Findings& findings, std::string_view kind, const std::vector<std::string>& names);

json::object scenario_schema(const Catalogue& catalogue);

}  // namespace peakproof
