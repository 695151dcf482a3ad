#pragma once

#include "harness/agent/protocol.hpp"
#include "harness/gateway/proxy.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

// Each runs in a pod until SIGTERM.
void serve_agent(const Catalogue& catalogue);
void serve_gateway(const std::string& service, const std::vector<gateway::Route>& routes);
/// It also ends by itself: when it is released, when the CLI falls silent, and at the order's deadline.
void serve_pressure(const PressureOrder& order);

}  // namespace peakproof
