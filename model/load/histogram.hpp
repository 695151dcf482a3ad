#pragma once

#include <cstdint>
#include <string>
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
    using Bucket = std::pair<Duration, std::int64_t>;  ///< Its highest value, and its count.

    /// In ascending order.
    template <class Visitor>
    void for_each_bucket(Visitor visit) const;
    void unpack();

    // At most one of these holds anything.
    std::vector<Bucket> buckets_;
    std::string packed_;  ///< One that was read stays so until it changes: about two bytes a bucket, not sixteen.
};

/// p50, p90, p99 and max in milliseconds, which are null for an empty one.
json::object percentiles_json(const Histogram& histogram);

}  // namespace peakproof
