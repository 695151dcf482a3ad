#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "checks/evidence/timeline.hpp"
#include "model/scenario/fix.hpp"

namespace peakproof {

/// Why something cannot be told, and what would settle it.
struct Doubt {
    std::string cause;  ///< A stable code.
    std::string summary;
    std::string remedy;
    std::vector<std::string> details;
    std::optional<Span> when;
    std::vector<Fix> fixes;  ///< What `remedy` says, where it is a change to the application.
};

/// What was seen, or why nothing was. Absence never reads as a value.
template <class T>
using Known = std::expected<T, Doubt>;

/// Something that a pass leaves open, and that does not stand in its way.
struct NotShown {
    std::string code;   ///< A stable one.
    std::string words;  ///< As it reads after "Not shown:".
};

inline constexpr auto hold_through_faults = "End the load's last stage with 'until: faults_done'.";

}  // namespace peakproof
