#pragma once

#include <set>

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

/// The application's workloads whose pods crossed the gateway in front of a Service. A bare pod counts as "".
std::set<std::string> callers_of(const History& history, const std::string& service);

}  // namespace peakproof::inline facts
