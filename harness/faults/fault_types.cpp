#include "harness/faults/fault_types.hpp"

namespace peakproof {

using FaultFactory = std::unique_ptr<Fault>();

FaultFactory make_throttle;
FaultFactory make_shrink_connections;
FaultFactory make_rolling_deploy;

std::vector<PartType<Fault>> fault_types() {
    return {
        {"throttle", "Put a token bucket in front of a Service.", make_throttle},
        {"shrink_connections", "Lower a PostgreSQL server's connection limit.", make_shrink_connections},
        {"rolling_deploy", "Roll workloads, until the last old pod is gone.", make_rolling_deploy},
    };
}

}  // namespace peakproof
