#pragma once

#include <string>

#include "support/json.hpp"

namespace peakproof {

/// The limit on "cpu", in cores, or on "memory", in bytes, that the kubelet puts on the cgroup of a whole pod.
/// Throws, with the reason, if it puts none.
double pod_limit(const json::value& pod, const std::string& resource);

}  // namespace peakproof
