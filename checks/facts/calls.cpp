#include "checks/facts/calls.hpp"

namespace peakproof::inline facts {

Calls calls_to(const History& history, const std::string& service, Span span) {
    Calls calls;
    const auto& windows = history.all<GatewayWindow>();
    // A window is stamped at its end, and counts where its middle is.
    for (auto window = std::ranges::lower_bound(windows, span.from + 500ms, {}, &Timed<GatewayWindow>::at);
         window != windows.end() && window->at < span.to + 500ms; ++window) {
        if (window->service != service) continue;
        const auto requests = window->passed + window->rejected;
        calls.requests += requests;
        calls.rejected += window->rejected;
        calls.connections += window->connections;
        calls.most_connections_per_client =
            std::max(calls.most_connections_per_client, ratio(window->connections, window->clients));
        if (requests > 0) extend(calls.when, {window->at - 1s, window->at});
    }
    return calls;
}

std::set<std::string> callers_of(const History& history, const std::string& service) {
    std::set<std::string> addresses;
    for (const auto& window : history.all<GatewayWindow>()) {
        if (window.service == service) addresses.insert_range(window.new_clients);
    }
    std::set<std::string> workloads;
    for (const auto& pod : history.all<PodState>()) {
        if (!pod.harness && addresses.contains(pod.ip)) workloads.insert(pod.workload);
    }
    return workloads;
}

}  // namespace peakproof::inline facts
