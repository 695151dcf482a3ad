#pragma once

#include "support/error.hpp"
#include "support/fields.hpp"

namespace peakproof {

/// A rule that holds unless `attempt` throws BadInput, whose message is then reported at `key`.
inline void demand_success(Fields& fields, std::string_view key, const std::function<void()>& attempt) {
    try {
        attempt();
    } catch (const BadInput& error) {
        fields.demand(false, key, error.what());
    }
}

}  // namespace peakproof
