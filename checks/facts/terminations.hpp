#pragma once

#include "checks/facts/load.hpp"
#include "checks/facts/workloads.hpp"

namespace peakproof::inline facts {

/// The failures of a load while pods were leaving.
struct Terminations {
    struct Leaving {
        const Pod* pod = nullptr;
        Span span;
        std::int64_t failed = 0;  ///< A second's failures go to the pod that last began to leave.
    };

    std::vector<Leaving> pods;
    std::int64_t requests = 0;
    std::int64_t failed = 0;
    double usual_share = 0;  ///< Of failures, while no pod was leaving.
    std::map<std::string, std::int64_t> errors;

    /// Whether there are more failures than `allowed`, beyond what the usual share could account for.
    bool lossy(std::int64_t allowed) const;
    /// The result of a check that finds them lossy.
    CheckResult failure(std::string summary) const;
};

Terminations terminations_of(const std::vector<const Pod*>& pods, std::span<const LoadSecond> load);

}  // namespace peakproof::inline facts
