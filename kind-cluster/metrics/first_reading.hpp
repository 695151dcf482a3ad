#pragma once

#include <cstdint>
#include <string>

#include "support/units.hpp"

namespace peakproof::metrics {

/// Takes a POST of a list of them.
inline constexpr auto first_readings_path = "/apis/metrics.k8s.io/v1beta1/firstreadings";

/// Two looks at a container's cgroup, which give it a rate before the kubelet's own samples do.
/// They are of the counter that the kubelet reads, so its next sample continues them.
struct FirstReading {
    std::string name_space;
    std::string pod;
    std::string container;
    Duration cpu_before{};  ///< Since the container's start.
    Duration cpu{};
    Duration over{};  ///< Between the looks. The second was just now.
    std::int64_t working_set = 0;
};

}  // namespace peakproof::metrics
