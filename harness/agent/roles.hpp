#pragma once

#include "harness/gateway/proxy.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

// Each runs in a pod until SIGTERM.
void serve_agent(const Catalogue& catalogue);
void serve_gateway(const std::string& service, const std::vector<gateway::Route>& routes);

}  // namespace peakproof
