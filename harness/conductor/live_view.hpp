#pragma once

#include <mutex>
#include <thread>

#include "model/history/run_log.hpp"
#include "model/scenario/scenario.hpp"
#include "support/http_server.hpp"

namespace peakproof {

/// At most `room` lines; the last then says how many were left out.
std::vector<std::string> fit_panel(std::vector<std::string> lines, std::size_t room);

/// Shows a run on standard error: a panel that redraws on a terminal, and plain timestamped lines elsewhere.
class LiveView {
public:
    /// With a port, the same figures are served for Prometheus on loopback.
    LiveView(Scenario scenario, const RunLog& log, const Secrets& secrets, std::optional<std::uint16_t> metrics_port);
    ~LiveView();

    void say(const std::string& text);

private:
    void refresh();
    void draw(const std::string& above, std::vector<std::string> panel);

    const Scenario scenario_;
    const RunLog& log_;
    const Secrets& secrets_;
    bool terminal_;
    std::recursive_mutex mutex_;
    std::vector<std::string> panel_;
    Duration last_line_{};
    std::set<std::string> faults_shown_;
    std::optional<http::Server> metrics_;
    std::jthread thread_;
};

}  // namespace peakproof
