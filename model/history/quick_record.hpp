#pragma once

#include <optional>
#include <string_view>

#include "model/history/events.hpp"

namespace peakproof {

/// Checks add figures up, and step through a run second by second.
inline bool is_possible_figure(std::int64_t figure) {
    constexpr std::int64_t largest = std::int64_t{1} << 53;
    return figure >= -largest && figure <= largest;
}

/// Reads a line straight into its struct, several times faster than through a tree of JSON values. It takes only the
/// types that fill a long history, exactly as the writer spells them. Any other line is left to `decode_record`, which
/// alone refuses one.
std::optional<Record> quick_record(std::string_view line);

}  // namespace peakproof
