#include "harness/fix/option.hpp"

#include <fmt/format.h>

namespace peakproof::fixing {

std::string Step::words() const {
    if (to.empty()) return "remove " + subject;
    return from.empty() ? fmt::format("set {} to {}", subject, to)
                        : fmt::format("change {} from {} to {}", subject, from, to);
}

}  // namespace peakproof::fixing
