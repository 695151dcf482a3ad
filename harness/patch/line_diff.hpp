#pragma once

#include <string_view>
#include <vector>

namespace peakproof::patch {

using Lines = std::vector<std::string_view>;

/// Each with its line end, if it has one.
Lines lines_of(std::string_view text);

/// Lines of one text that give way to lines of another. They count from 0, and either side may have none.
struct Stretch {
    std::size_t old_begin = 0, old_end = 0;
    std::size_t new_begin = 0, new_end = 0;
};

/// The fewest lines to take away and to add, in order.
std::vector<Stretch> changed_lines(const Lines& before, const Lines& after);

}  // namespace peakproof::patch
