#include "checks/outcome.hpp"

#include "support/text.hpp"

namespace peakproof {

std::string Exposure::words() const {
    return counted(tried, noun) + (that.empty() ? "" : " " + that);
}

int Outcome::gravity() const {
    if (const auto* broken = std::get_if<Broken>(this)) return broken->excuse ? 2 : 3;
    return std::holds_alternative<Doubt>(*this) ? 1 : 0;
}

Doubt cannot_break(const std::string& why) {
    return {"limit_cannot_break", "nothing in this run could have broken its limit: " + why + ".",
            "Tighten the limit, or rehearse a larger and longer peak."};
}

}  // namespace peakproof
