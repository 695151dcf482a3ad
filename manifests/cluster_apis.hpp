#pragma once

#include <string>
#include <vector>

namespace peakproof {

/// What a chart's .Capabilities say of the cluster.
struct ClusterApis {
    std::string version;
    std::vector<std::string> apis;  ///< Each "GROUP/VERSION", and each "GROUP/VERSION/Kind".
};

/// A lab cluster's, with the APIs that peakproof translates. They also serve where there is no cluster to ask.
ClusterApis lab_apis();

}  // namespace peakproof
