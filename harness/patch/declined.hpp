#pragma once

#include <stdexcept>

namespace peakproof::patch {

/// Why a change stays out of the patch, in a whole sentence.
struct Declined : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace peakproof::patch
