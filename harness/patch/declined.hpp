#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "model/history/identities.hpp"

namespace peakproof::patch {

/// Why a change stays out of the patch, in a whole sentence.
struct Declined : std::runtime_error {
    explicit Declined(const std::string& why, std::vector<ObjectRef> others = {})
        : std::runtime_error(why), shared_with(std::move(others)) {}

    std::vector<ObjectRef> shared_with;
};

}  // namespace peakproof::patch
