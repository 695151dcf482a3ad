#include "kind-cluster/driver.hpp"

namespace peakproof::lab {

std::unique_ptr<Driver> driver_for(const ClusterHome& home) {
    return home.provider == Provider::kind ? kind_driver(home) : embedded_driver(home);
}

std::string preserve_logs(const ClusterHome& home) {
    const auto logs = state_directory() / "failed-cluster";
    try {
        fs::remove_all(logs);
        fs::create_directories(logs);
        fs::permissions(logs, fs::perms::owner_all);
        driver_for(home)->save_logs(logs);
    } catch (const std::runtime_error&) {
        // kind fails if any one log is missing, having saved the others.
        if (std::error_code missing; fs::is_empty(logs, missing) || missing) return "The cluster left no logs.";
    }
    return "The cluster's logs are in " + logs.string();
}

}  // namespace peakproof::lab
