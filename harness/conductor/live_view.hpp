#pragma once

#include <mutex>
#include <thread>

#include "harness/history/run_log.hpp"
#include "harness/scenario/scenario.hpp"
#include "support/http_server.hpp"

namespace peakproof {

/// Shows a run on standard error: a panel that redraws on a terminal, and plain timestamped lines elsewhere.
class LiveView {
public:
    /// With a port, the same figures are served for Prometheus on loopback.
    LiveView(Scenario scenario, const RunLog& log, const Secrets& secrets, std::optional<std::uint16_t> metrics_port);
    ~LiveView();

    void say(const std::string& text);

private:
    void refresh();
    void erase_panel();

    const Scenario scenario_;
    const RunLog& log_;
    const Secrets& secrets_;
    bool terminal_;
    std::recursive_mutex mutex_;
    std::size_t panel_lines_ = 0;
    Duration last_line_{};
    std::set<std::string> faults_shown_;
    std::optional<http::Server> metrics_;
    std::jthread thread_;
};

}  // namespace peakproof
