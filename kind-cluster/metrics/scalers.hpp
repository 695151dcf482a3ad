#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "harness/kube/watch.hpp"

namespace peakproof::metrics {

/// Carries out each translated ScaledObject in the cluster, from when its Secret appears until it goes.
class Scalers {
public:
    explicit Scalers(const kube::Client& client);

    /// A trigger's present value, for the HPA. Any thread may call.
    double read(const std::string& name_space, const std::string& scaler, const std::string& metric);

private:
    class Running;

    std::mutex mutex_;
    std::map<std::pair<std::string, std::string>, std::shared_ptr<Running>> running_;
    kube::Watch watch_;
};

}  // namespace peakproof::metrics
