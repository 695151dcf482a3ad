#pragma once

#include <functional>
#include <optional>
#include <string>

#include "clients/http.hpp"
#include "support/files.hpp"

namespace peakproof::kube {

struct Credentials {
    http::Transport transport;
    std::string token;
};

struct Connection {
    std::string server;
    std::string default_namespace = "default";
    /// Asked before each request, and with `rejected` after a 401. It caches as it sees fit.
    std::function<Credentials(bool rejected)> credentials;
};

/// Reads `file` alone, or else what kubectl would. An empty `context` takes the current one,
/// and "in-cluster", unless the file defines it, the pod's service account.
Connection read_kubeconfig(const std::optional<fs::path>& file, const std::string& context = {});

Connection in_cluster();

}  // namespace peakproof::kube
