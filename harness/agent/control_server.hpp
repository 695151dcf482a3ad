#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <set>

#include "harness/agent/outbox.hpp"
#include "harness/agent/protocol.hpp"
#include "harness/observers/observer.hpp"
#include "support/http_server.hpp"

namespace peakproof {

/// A pod's end of the protocol: the token, the run's clock, the events, and the calls of its role.
class ControlServer {
public:
    using Call = std::function<json::value(const json::value& arguments)>;

    ControlServer(std::string source, std::string token);

    void on(const std::string& name, Call call);
    /// For a call that another of our pods makes, and so is no sign that the CLI lives.
    void on_peer_call(const std::string& name, Call call);
    http::Response answer(const http::Request& request);

    /// Answers on every address until SIGTERM, and calls `each_second` meanwhile.
    void serve(const std::function<void()>& each_second, std::uint16_t port = control_port);

    Clock::time_point origin() const { return origin_; }
    Recorder recorder();
    bool abandoned() const { return Clock::now() - last_heard_.load() > heartbeat_timeout; }

private:
    std::string token_;
    Outbox outbox_;
    std::map<std::string, Call> calls_;
    std::set<std::string> peer_calls_;
    std::atomic<Clock::time_point> origin_;
    std::atomic<Clock::time_point> last_heard_ = Clock::now();
};

/// The run's token, from the pod's environment.
std::string run_token();

}  // namespace peakproof
