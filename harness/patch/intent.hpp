#pragma once

#include "harness/patch/change.hpp"
#include "harness/patch/sources.hpp"

namespace peakproof::patch {

struct Intent {
    yaml::Node objects;              ///< As they should read once the change is made, whatever files they come from.
    std::vector<ObjectRef> unnamed;  ///< The workloads that share the setting, and that no change asks the same for.
};

/// `together` are all the changes of the patch. Throws Declined.
Intent intended(const Sources& sources, yaml::Node objects, const Change& change, std::span<const Change> together);

}  // namespace peakproof::patch
