#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"
#include "support/yaml.hpp"

namespace peakproof {

/// Objects that are applied together.
struct InstallStep {
    /// How the next step waits for this one's workloads to be Ready and its Jobs to end.
    enum class Wait {
        not_at_all,
        for_a_while,  ///< It should, but this step may in turn need the next.
        fully,
    };

    std::vector<const yaml::Node*> objects;
    Wait wait = Wait::not_at_all;
};

/// The first step has all that starts no pod. Then come the servers, the hooks that precede the release, its waves, and
/// the hooks that follow it. The steps refer to `objects`.
std::vector<InstallStep> plan_install(const std::vector<yaml::Node>& objects, const Scenario& scenario);

/// A Job, or a Pod that is not restarted when it succeeds.
bool runs_to_an_end(const yaml::Node& object);

/// Whether the load should wait for such an object. Unset where neither it nor the scenario tells.
std::optional<JobRole> role_of(const yaml::Node& job, const Scenario& scenario);

}  // namespace peakproof
