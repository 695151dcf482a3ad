#pragma once

#include <string>
#include <vector>

#include "checks/evidence/budget.hpp"
#include "checks/evidence/evidence.hpp"
#include "model/scenario/fix.hpp"

namespace peakproof {

/// What one pod may open to a database, in the terms of its settings.
struct PodPools {
    enum class Basis {
        settings,     ///< `size` and `overflow` are the user's own.
        seen,         ///< No setting is known, and `size` is what the run saw.
        unexplained,  ///< The settings are many, or do not add up to what the run saw.
    };

    std::string workload;
    Basis basis = Basis::seen;
    std::int64_t pools = 1;
    bool one_a_process = false;
    std::int64_t size = 0;
    std::int64_t overflow = 0;
    std::int64_t beside = 0;  ///< Connections outside the pools.

    std::int64_t each() const { return size + overflow; }
    std::int64_t total() const;
    bool is_one_plain_pool() const { return total() == size; }
    std::string arithmetic() const;  ///< "3 processes × (5 + 10 overflow)"
};

/// `held` is the most that the run saw one pod hold.
PodPools pools_of_a_pod(const Evidence& evidence, const std::string& database, const std::string& workload,
                        std::int64_t held = 0);

/// The cuts after which full pools fit all the rooms. Empty if they fit as they are.
std::vector<Fix> fit_pools(const Evidence& evidence, const std::string& database, const std::vector<Room>& rooms);

}  // namespace peakproof
