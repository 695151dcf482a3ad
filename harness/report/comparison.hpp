#pragma once

#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

struct Change {
    enum class Direction { neither, better, worse };

    std::string what;
    std::string before;
    std::string after;
    Direction direction = Direction::neither;
};

struct Comparison {
    std::string baseline;  ///< What the earlier run was, and when.
    std::vector<Change> settings;
    std::vector<Change> results;  ///< Only those beyond noise.
    bool conclusive = true;       ///< Neither run was INCONCLUSIVE.

    bool regressed() const;
};

inline constexpr Share default_tolerance{0.25};

/// A figure counts as changed if it moved by more than `tolerance` of its lower value, and by more than its own noise.
Comparison compare(const Run& before, const Verdict& before_verdict, const Run& after, const Verdict& after_verdict,
                   Share tolerance = default_tolerance);

/// NO-GO's code for a regression, else INCONCLUSIVE's if either run was.
ExitCode exit_code(const Comparison& comparison);

std::string terminal_summary(const Comparison& comparison);

}  // namespace peakproof
