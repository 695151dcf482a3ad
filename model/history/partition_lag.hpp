#pragma once

#include <algorithm>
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

    /// The offsets past the commit that retention has left, or with no commit all of them. Lag exporters count these.
    std::int64_t offsets_behind() const {
        return std::max<std::int64_t>(0, end - std::max(low, committed.value_or(0)));
    }
    /// None where those hold only transaction markers, which are nothing to wait for.
    std::int64_t waiting() const { return oldest_age == Duration{} ? 0 : offsets_behind(); }
};

}  // namespace peakproof::kafka
