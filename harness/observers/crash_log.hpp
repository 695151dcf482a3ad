#pragma once

#include "harness/kube/client.hpp"

namespace peakproof {

/// The end of the log of a pod's container that died, without the secrets that the pod was given.
/// Where those cannot be read, it is a note that says so.
std::string read_crash_log(const kube::Client& cluster, const std::string& name_space, const std::string& pod,
                           const std::stop_token& stop);

/// A longer end, for one of peakproof's own pods. Nothing is blanked out: the caller knows their secrets, which a run's
/// Role may not read back.
std::string read_own_crash_log(const kube::Client& cluster, const json::value& pod);

}  // namespace peakproof
