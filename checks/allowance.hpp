#pragma once

#include <map>
#include <string>
#include <vector>

#include "checks/evidence/evidence.hpp"
#include "support/fields.hpp"

namespace peakproof {

/// Looser limits that hold from when a fault is applied until a deadline after it is undone.
template <class Limits>
struct Allowance {
    Limits limits;
    Duration recovers_within{};

    void describe(Fields& fields) {
        limits.describe(fields);
        fields.required("recovers_within", recovers_within,
                        "How soon after the fault is undone the usual limits must hold again.");
    }
};

/// A check's `during` key.
template <class Limits>
class Allowances {
public:
    struct InForce {
        std::string fault;
        Span span;
        Limits limits;
    };

    void describe(Fields& fields) {
        fields.optional("during", by_fault_, "For each fault named, the degradation that is allowed.", "fault");
    }

    std::optional<Duration> longest_recovery() const {
        std::optional<Duration> longest;
        for (const auto& [fault, allowance] : by_fault_) longest = std::max(longest, {allowance.recovers_within});
        return longest;
    }

    std::vector<InForce> in_force(const Evidence& evidence) const {
        std::vector<InForce> found;
        for (const auto& [fault, allowance] : by_fault_) {
            if (const auto span = evidence.fault(fault)) {
                found.push_back({fault, span->widened(0s, allowance.recovers_within), allowance.limits});
            }
        }
        return found;
    }

private:
    std::map<std::string, Allowance<Limits>> by_fault_;
};

}  // namespace peakproof
