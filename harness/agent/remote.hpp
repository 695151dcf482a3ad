#pragma once

#include <mutex>
#include <thread>

#include "harness/agent/protocol.hpp"
#include "harness/kube/client.hpp"
#include "model/history/run_log.hpp"

namespace peakproof {

/// The CLI's line to one of its pods.
struct PodLine {
    kube::Client cluster;
    std::string name_space;
    std::string pod;
    std::string token;
    std::uint16_t port = control_port;

    /// Throws with the pod's own message.
    json::value call(const std::string& name, const json::value& arguments = {}, Duration timeout = 10s) const;
};

/// A pod that has events to give. Sets its clock to the run's, then relays its events until destroyed.
/// Fetching them is also the heartbeat that the pod listens for.
class EventSource {
public:
    EventSource(PodLine line, std::string name, RunLog& log, std::function<void(const std::string&)> on_lost);

    const PodLine& line() const { return line_; }
    bool lost() const { return lost_; }
    bool seems_alive() const;  ///< By what the cluster has said of the pod so far.

    /// Fetches all that is left, and records how far the clocks have drifted.
    void finish();

private:
    ClockOffset measure_clock() const;
    bool fetch();
    void relay(const std::stop_token& stop);
    void give_up(const std::string& reason);

    PodLine line_;
    std::string name_;
    RunLog& log_;
    std::function<void(const std::string&)> on_lost_;
    std::int64_t cursor_ = 0;
    Duration last_fetch_;
    std::atomic<bool> lost_ = false;
    std::jthread thread_;
};

}  // namespace peakproof
