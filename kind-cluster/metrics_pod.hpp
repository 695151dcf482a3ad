#pragma once

#include <string>

#include "harness/kube/client.hpp"

namespace peakproof::lab {

struct MetricsPod {
    std::string image;
    Duration resolution = 15s;
    bool verify_kubelets = true;  ///< Off where the kubelets sign their own certificates.
};

/// Installs or updates the pods that serve the metrics APIs and read the nodes' cgroups, in peakproof-system. It does
/// not wait for them.
void install_metrics_pod(const kube::Client& client, const MetricsPod& pod);

}  // namespace peakproof::lab
