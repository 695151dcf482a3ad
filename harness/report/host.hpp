#pragma once

#include <optional>
#include <string>

#include "model/history/history.hpp"

namespace peakproof::report {

/// How the machine that sent the load fared while it did.
struct HostLoad {
    double saturated = 0;  ///< The share of the time in which it had no CPU to spare.
    Duration longest_stall{};
    std::int64_t saturated_on_end = 0;  ///< The most seconds in a row.

    /// Enough to have changed what the run measured.
    bool worth_a_warning() const;
};

/// Unset if it was not measured.
std::optional<HostLoad> host_load(const History& history);

/// A sentence to stand beside the verdict; empty for a host that kept up.
std::string host_warning(const History& history);

}  // namespace peakproof::report
