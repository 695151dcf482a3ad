#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kind-cluster/metrics/usage.hpp"
#include "model/history/partition_lag.hpp"
#include "support/http_server.hpp"
#include "support/json.hpp"

namespace peakproof::metrics {

struct LagKey {
    std::string name_space;
    std::string group;
    std::string topic;

    auto operator<=>(const LagKey&) const = default;
};

/// Where the answers come from.
struct Sources {
    std::function<json::array(const std::string& path)> list;  ///< From the Kubernetes API.
    std::function<std::shared_ptr<const ClusterUsage>()> usage;
    std::function<std::vector<kafka::PartitionLag>(const LagKey&)> lag;
    std::function<std::optional<double>(const json::value& pod, const std::string& metric)> pod_metric;
    std::function<double(const std::string& name_space, const std::string& scaler, const std::string& metric)> trigger;
    std::function<void(const std::vector<FirstReading>&)> begin_with;
};

/// The resource, custom and external metrics APIs, for a client whose verified certificate has one of `allowed_names`
/// (any name, if there are none). The API server has authorised the user before it passes a request on.
http::Response answer(const http::Request& request, const std::vector<std::string>& allowed_names,
                      const Sources& sources);

}  // namespace peakproof::metrics
