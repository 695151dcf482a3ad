#include "kind-cluster/driver.hpp"

namespace peakproof::lab {

std::unique_ptr<Driver> driver_for(const ClusterHome& home) {
    return home.provider == Provider::kind ? kind_driver(home) : embedded_driver(home);
}

std::string preserve_logs(const ClusterHome& home) try {
    const auto logs = state_directory() / "failed-cluster";
    fs::remove_all(logs);
    fs::create_directories(logs);
    fs::permissions(logs, fs::perms::owner_all);
    driver_for(home)->save_logs(logs);
    return "The cluster's logs are in " + logs.string();
} catch (const std::runtime_error&) {
    return "The cluster left no logs.";
}

}  // namespace peakproof::lab
