#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "support/http_message.hpp"
#include "support/units.hpp"

namespace peakproof::http {

struct Call {
    std::string method = "GET";
    std::string url;
    Headers headers;
    std::string body;
    Duration timeout = 30s;
    bool fresh_connection = false;
    std::stop_token stop;
    /// Takes a successful response's body as it arrives, in place of Response::body.
    std::function<void(std::string_view)> on_data;
};

/// No response came: refused, reset, timed out or stopped.
struct TransportError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A blocking client for control traffic, safe to share between threads. It keeps connections alive.
class Client {
public:
    explicit Client(Transport transport = {});
    ~Client();

    Response send(const Call& call) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

std::string url_encode(std::string_view text);

}  // namespace peakproof::http
