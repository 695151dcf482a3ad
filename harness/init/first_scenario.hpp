#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"
#include "traffic/traffic.hpp"

namespace peakproof {

/// What the user says besides the manifests.
struct DraftOptions {
    std::vector<Deployable> deploy;  ///< Where the objects came from, as the scenario should name it. May be empty.
    std::string name_space;
    std::optional<std::int64_t> max_connections;  ///< Of production's databases.
    std::optional<traffic::Draft> traffic;        ///< The requests for the first entry point.
    double multiple = 1;                          ///< Of its rate, where the traffic has none of its own.
    std::string obstacle;                         ///< Why `deploy` is empty, where that is not plain.
    std::vector<std::string> unfollowed;          ///< Releases of Flux or Argo CD, each with the reason.
};

/// The text of a short, commented scenario for these objects. No secret is copied. Throws BadInput if the objects hold
/// no workload.
std::string first_scenario(std::vector<yaml::Node> objects, const DraftOptions& options);

}  // namespace peakproof
