#pragma once

#include "harness/kube/client.hpp"
#include "harness/observers/observer.hpp"
#include "model/history/run_log.hpp"

namespace peakproof {

/// Counts refused logins in the logs of each database's `server`. These run in the CLI, which may read pods' logs.
Observers make_server_log_observers(const Scenario& scenario, const kube::Client& cluster,
                                    const std::string& name_space, const RunLog& log);

}  // namespace peakproof
