#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "support/fields.hpp"

namespace peakproof {

struct Stage {
    std::optional<Rate> hold;
    std::optional<Rate> ramp_to;
    std::optional<Duration> length;  ///< Unset for `until: faults_done`, which only the last stage may say.

    void describe(Fields& fields);
};

struct Burst {
    Duration at{};
    std::int64_t messages = 0;
    Duration over{};

    void describe(Fields& fields);
};

/// Bursts add to the staged rate.
struct RatePlan {
    std::vector<Stage> stages;
    std::vector<Burst> bursts;

    /// Adds `rate` and `bursts` to the enclosing map.
    void describe(Fields& fields);

    bool open_ended() const;
    Duration fixed_length() const;  ///< To the end of the last burst, or of the last stage that has a length.
};

}  // namespace peakproof
