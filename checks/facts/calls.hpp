#pragma once

#include "checks/facts/timeline.hpp"

namespace peakproof::inline facts {

/// What crossed the gateway in front of a Service.
struct Calls {
    std::int64_t requests = 0;
    std::int64_t rejected = 0;
    std::int64_t connections = 0;
    double most_connections_per_client = 0;  ///< In one second.
    std::optional<Span> when;                ///< From the first request to the last.
};

Calls calls_to(const History& history, const std::string& service, Span span);

}  // namespace peakproof::inline facts
