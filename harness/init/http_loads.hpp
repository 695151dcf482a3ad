#pragma once

#include "harness/init/fault_plan.hpp"

namespace peakproof {

/// The requests a second of the first HTTP load at its peak.
double first_peak(const Draft& draft);

/// Adds the rollouts, the scaling and the throttle that go with the entry points.
void plan_http_faults(const Draft& draft, FaultPlan& plan);

/// A load on each entry point, and its checks.
void write_http_loads(Draft& draft, const FaultPlan& plan);

/// The keys of a load on an entry point. With no `path`, it asks for the one that is known to answer.
std::string request_keys(const Draft& draft, const HttpService& entry_point, const std::string& path = {},
                         std::map<std::string, std::string> headers = {});

/// Whether the traffic file has a request that may change something.
bool traffic_writes(const DraftOptions& options);

/// Each request of a traffic file's mix, whether it stands alone or in a journey.
std::vector<const json::object*> requests_in(const traffic::Draft& traffic);

}  // namespace peakproof
