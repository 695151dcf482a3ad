#pragma once

#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Leniency is for a stored scenario, whose loads no longer have their secrets and data.
enum class Reading { strict, lenient };

/// Reads a document whose placeholders are already filled. References to workloads and Services stay in `findings`.
Scenario parse_scenario(const yaml::Node& root, const Catalogue& catalogue, Findings& findings,
                        Reading reading = Reading::strict);

/// Reports each reference of this kind that is not in `names`.
void check_references(Findings& findings, std::string_view kind, const std::vector<std::string>& names);

json::object scenario_schema(const Catalogue& catalogue);

}  // namespace peakproof
