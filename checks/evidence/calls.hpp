#pragma once

#include <set>

#include "checks/evidence/doubt.hpp"
#include "checks/evidence/workloads.hpp"
#include "model/history/callers.hpp"

namespace peakproof::inline facts {

/// What crossed the gateway in front of a Service.
struct Calls {
    std::int64_t requests = 0;
    std::int64_t rejected = 0;
    std::int64_t failed = 0;  ///< By the Service itself.
    std::int64_t connections = 0;
    double most_connections_per_client = 0;  ///< In one second.
    std::optional<Span> when;                ///< From the first request to the last.
};

/// Unset if the gateway gave no count for any part of the span.
std::optional<Calls> calls_to(const History& history, const std::string& service, Span span);

/// The first stretch under load for which the gateway gave no count.
std::optional<Span> gateway_silence(const History& history, const std::string& service);

/// When the gateway was placed, if clients could have connected before that.
std::optional<Duration> clients_were_first(const History& history, const std::string& service);

/// The application's workloads whose pods crossed the gateway in front of a Service. A bare pod counts as "".
std::set<std::string> callers_of(const History& history, const std::string& service);

/// Over the pods that were Ready at the end.
Interception interception_of(const History& history, const Workloads& workloads, const std::string& service);

Doubt bypassed(const std::string& service, const std::set<std::string>& callers);

}  // namespace peakproof::inline facts
