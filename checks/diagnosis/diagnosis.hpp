#pragma once

// One diagnosis over all the evidence: what gave way first, and the chain from there to what users felt.

#include <optional>
#include <vector>

#include "checks/evidence/evidence.hpp"
#include "checks/verdict.hpp"

namespace peakproof {

inline constexpr std::string_view diagnosis_type = "diagnosis";

struct Diagnosis {
    Broken broken;
    json::object figures;
    Exhibit exhibit;
};

/// The causes of the failures that no check explains. A failure whose cause is not found is told what was ruled out.
std::vector<Diagnosis> diagnose(Evidence& evidence, std::vector<CheckResult>& checks);

/// Makes a symptom of each failure whose own advice is a guess, where another cause was under way.
void demote_consequences(Evidence& evidence, std::vector<CheckResult>& checks);

/// Sorts failures that are causes: those that could have led to others come first.
std::pair<int, Duration> order_of(const CheckResult& cause);

}  // namespace peakproof
