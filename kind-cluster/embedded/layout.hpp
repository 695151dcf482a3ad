#pragma once

#include <string>

#include <fmt/format.h>

/// Paths and addresses inside an embedded cluster. They are private to it, so every cluster uses the same.
namespace peakproof::lab::layout {

inline const std::string home = "/mnt/cluster";  ///< The cluster's folder.
inline const std::string programs = "/mnt/bin";

inline const std::string control_address = "10.77.0.1";
inline constexpr int api_port = 6443;
inline const std::string api_service_address = "10.96.0.1";
inline const std::string service_range = "10.96.0.0/16";
inline const std::string node_range = "10.77.0.0/24";
inline const std::string pod_range = "10.244.0.0/16";

// Nodes count from 1.
inline std::string node_name(int node) {
    return fmt::format("node{}", node);
}
inline std::string node_address(int node) {
    return fmt::format("10.77.0.{}", 10 + node);
}
inline std::string node_pod_range(int node) {
    return fmt::format("10.244.{}.0/24", node);
}

inline std::string pki(const std::string& file) {
    return home + "/pki/" + file;
}

}  // namespace peakproof::lab::layout
