#pragma once

#include <vector>

#include "model/history/events.hpp"

namespace peakproof {

inline constexpr auto role_label = "peakproof.dev/role";
inline constexpr auto role_label_pointer = "/metadata/labels/peakproof.dev~1role";

// The API's objects, reduced to what the history keeps.
PodState pod_state(const json::value& pod);
WorkloadState workload_state(const std::string& kind, const json::value& workload);
AutoscalerState autoscaler_state(const json::value& autoscaler);

struct SliceMember {
    std::string name;
    std::string address;
    std::int64_t port = 0;
    bool ready = false;
    bool serving = false;
    bool terminating = false;
};

std::vector<SliceMember> members_of(const json::value& endpoint_slice, const std::string& port_name = {});

}  // namespace peakproof
