#pragma once

#include "harness/faults/fault_context.hpp"

namespace peakproof {

/// Has the agent take up part of a server's capacity for the length of the fault. Returns the most that it held.
inline std::int64_t hold_capacity(FaultContext& context, const std::string& call, const CapacityRequest& request,
                                  const std::string& change) {
    context.on_revert(
        [&context, call, none = CapacityRequest{request.server}] { context.ask_agent(call, to_json(none)); });
    std::int64_t most = 0;
    const auto top_up = [&] { most = std::max(most, context.ask_agent(call, to_json(request)).as_int64()); };
    top_up();
    context.applied(change);
    context.hold(top_up);
    return most;
}

}  // namespace peakproof
