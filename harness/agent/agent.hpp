#pragma once

#include <memory>

#include "harness/agent/control_server.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Generates load and observes, as the calls to `control` direct. They may come at once, twice or out of turn.
class Agent {
public:
    Agent(ControlServer& control, const Catalogue& catalogue);
    ~Agent();

    void stop_if_abandoned();

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace peakproof
