#pragma once

#include <functional>
#include <map>
#include <string>

#include "support/http_server.hpp"
#include "support/units.hpp"

namespace peakproof::shop {

/// What every role serves on PORT: its routes, the three probe paths, and the header x-pod.
/// After a SIGTERM each answer asks the client to close its connection.
class Service {
public:
    using Routes = std::map<std::string, std::function<http::Response(const http::Request&)>>;

    Service(std::function<bool()> can_serve, Routes routes);

    /// Waits for a SIGTERM, then goes on answering for DRAIN_TIME. With none, it dies in mid-request.
    void serve_until_drained() const;

private:
    http::Response route(const http::Request& request) const;
    http::Response answer(const http::Request& request) const;

    const std::string pod_;
    const Duration drain_time_;
    const std::function<bool()> can_serve_;
    const Routes routes_;
    http::Server server_;
};

}  // namespace peakproof::shop
