#pragma once

#include "harness/faults/fault_context.hpp"

namespace peakproof {

/// Has the agent take up a burden for the length of the fault. Returns the most that it held.
inline std::int64_t hold_burden(FaultContext& context, const std::string& call, const Burden& burden,
                                const std::string& change) {
    context.on_revert([&context, call, none = Burden{burden.server}] { context.ask_agent(call, to_json(none)); });
    std::int64_t most = 0;
    const auto top_up = [&] { most = std::max(most, context.ask_agent(call, to_json(burden)).as_int64()); };
    top_up();
    context.applied(change);
    context.hold(top_up);
    return most;
}

}  // namespace peakproof
