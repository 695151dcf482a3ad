#pragma once

#include <cstdint>
#include <optional>

#include "support/units.hpp"

namespace peakproof::kafka {

struct PartitionLag {
    std::int32_t partition = 0;
    std::optional<std::int64_t> committed;  ///< Unset if the group never committed here: the lag is then unknown.
    std::int64_t low = 0;
    std::int64_t end = 0;
    /// Age of the first record at or after the commit (or after `low`, with no commit): zero if there is none,
    /// unset if it could not be read.
    std::optional<Duration> oldest_age;
};

}  // namespace peakproof::kafka
