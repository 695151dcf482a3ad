#pragma once

#include <span>

#include "forecast/calibration.hpp"
#include "model/load/random.hpp"

namespace peakproof::forecast {

/// What the model adds to the answers that were measured.
struct Queueing {
    Duration wait{};
    double lost = 0;  ///< Timed out or turned away, as a share of the second's requests.
    Duration timeout{};
    bool sheds = false;  ///< Those that are lost are turned away at once.
};

/// One of the measured seconds in which pods were about as busy. `calm` is not empty.
const MeasuredSecond& second_like(std::span<const MeasuredSecond> calm, double use, Random& random);

/// A window for each tag, with `count` requests in all.
std::vector<LoadWindow> windows_like(const MeasuredSecond& measured, std::int64_t count, const Queueing& queueing);

}  // namespace peakproof::forecast
