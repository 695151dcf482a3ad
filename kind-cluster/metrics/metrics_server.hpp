#pragma once

#include <cstdint>
#include <stop_token>

#include "support/files.hpp"
#include "support/units.hpp"

namespace peakproof::metrics {

struct ServerSettings {
    std::uint16_t port = 8443;
    fs::path certificate;
    fs::path key;
    Duration resolution = 15s;
    bool kubelet_insecure_tls = false;
};

/// The metrics pod's whole life. It must run in a pod, and returns after a stop.
void serve_metrics(const ServerSettings& settings, const std::stop_token& stop);

}  // namespace peakproof::metrics
