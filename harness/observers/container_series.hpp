#pragma once

// cAdvisor's container_* series, from a kubelet or from Prometheus.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace peakproof {

/// One life of one container, at one time. Counters run from its start. A figure that is not shown is unset.
struct ContainerSeries {
    std::string pod;
    std::string container;
    std::string cgroup;                ///< Its path holds the runtime's id. Empty where that label was dropped.
    std::optional<double> sampled_at;  ///< Unix time, in seconds.
    std::optional<double> cpu_seconds, periods, throttled, working_set, anonymous, oom_events;
};

/// The runtime's id for a container, from the path of its cgroup. Empty for any other cgroup.
std::string_view runtime_id_in(std::string_view cgroup);

/// Reads a kubelet's /metrics/cadvisor. Other series and namespaces, and lines that make no sense, are passed over.
/// Where cAdvisor cannot reach the runtime, a container has no name and no namespace, and is known by its cgroup alone.
std::vector<ContainerSeries> series_in_kubelet_text(std::string_view text, std::string_view name_space);

/// Asks with one query, whatever the number of pods. Throws if the server does not answer it.
std::vector<ContainerSeries> series_in_prometheus(const std::string& url, const std::string& name_space);

}  // namespace peakproof
