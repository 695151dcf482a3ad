#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "support/json.hpp"
#include "support/units.hpp"

namespace peakproof {

/// The occupied buckets of an HdrHistogram: small to keep, exact to merge.
class Histogram {
public:
    void record(Duration value, std::int64_t times = 1);
    void merge(const Histogram& other);

    std::int64_t count() const;
    std::int64_t count_above(Duration limit) const;  ///< Those whose bucket reaches past it.
    Duration percentile(double percent) const;       ///< Zero when empty.
    Duration max() const;

    json::value to_json() const;
    static Histogram from_json(const json::value& stored);

private:
    std::vector<std::pair<Duration, std::int64_t>>
        buckets_;  ///< Each bucket's highest value, ascending, and its count.
};

}  // namespace peakproof
