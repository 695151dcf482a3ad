#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace peakproof::yaml {

/// As kubectl reads a boolean.
inline bool is_true(std::string_view text) {
    static constexpr auto truths =
        std::to_array<std::string_view>({"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"});
    return std::ranges::contains(truths, text);
}

}  // namespace peakproof::yaml
