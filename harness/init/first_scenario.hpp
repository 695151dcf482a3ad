#pragma once

#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Marks each value that is a guess, or is left for the user.
inline constexpr std::string_view todo_mark = "# TODO ";

/// The text of a short, commented scenario for these objects. `deploy` is where they came from, as the scenario
/// should name it. No secret is copied. Throws BadInput if the objects hold no workload.
std::string first_scenario(std::vector<yaml::Node> objects, const std::vector<Deployable>& deploy,
                           const std::string& name_space);

}  // namespace peakproof
