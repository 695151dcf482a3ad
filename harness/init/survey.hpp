#pragma once

#include <span>
#include <string>
#include <vector>

#include "checks/audit/consumers.hpp"
#include "harness/init/http_services.hpp"
#include "harness/init/task_queues.hpp"
#include "traffic/traffic.hpp"

namespace peakproof {

/// What in a set of manifests can be loaded, faulted and checked. It has few of each, to keep a scenario short.
struct Survey {
    std::vector<HttpService> entry_points;  ///< Front doors first, then those that no workload or proxy names.
    std::vector<HttpService> dependencies;  ///< Those that the first entry point calls.
    std::vector<std::pair<const audit::Workload*, audit::Consumer>> consumers;  ///< All on the same brokers.
    std::vector<TaskQueue> task_queues;

    /// What the first load is for.
    const audit::Workload& busiest() const;
};

/// `model` is that of `objects`, and has a workload. `traffic` may say which front door its requests went to.
Survey survey(const std::vector<yaml::Node>& objects, const audit::Model& model,
              const std::optional<traffic::Draft>& traffic);

/// What does the work of the requests that enter at a Service.
std::span<const HttpService> servers_of(const HttpService& entry_point);
/// The one whose annotations and probe say what to ask at an entry point.
const HttpService& described_by(const HttpService& entry_point);
bool is_routed_under(const HttpService& service, const std::string& host);
/// Whether a fault can be put in front of it.
bool can_take_gateway(const manifest::Object& service);

}  // namespace peakproof
