#include "checks/evidence/calls.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "checks/evidence/load.hpp"

namespace peakproof::inline facts {
namespace {

/// A gateway counts once a second, and a count that comes late still holds every call. One that is later than an
/// observer may be has lost them, or puts them in the wrong place.
constexpr Duration longest_between_counts = 5s;

std::set<std::string> clients_of(const History& history, const std::string& service) {
    std::set<std::string> addresses;
    for (const auto& window : history.all<GatewayWindow>()) {
        if (window.service == service) addresses.insert_range(window.new_clients);
    }
    return addresses;
}

}  // namespace

std::optional<Calls> calls_to(const History& history, const std::string& service, Span span) {
    Calls calls;
    bool counted = false;
    const auto& windows = history.all<GatewayWindow>();
    // A window is stamped at its end, and counts where its middle is.
    for (auto window = std::ranges::lower_bound(windows, span.from + 500ms, {}, &Timed<GatewayWindow>::at);
         window != windows.end() && window->at < span.to + 500ms; ++window) {
        if (window->service != service) continue;
        counted = true;
        const auto requests = window->passed + window->rejected;
        calls.requests += requests;
        calls.rejected += window->rejected;
        calls.failed += window->failed;
        calls.connections += window->connections;
        calls.most_connections_per_client =
            std::max(calls.most_connections_per_client, ratio(window->connections, window->clients).value_or(0));
        if (requests > 0) extend(calls.when, {window->at - 1s, window->at});
    }
    return counted ? std::optional(calls) : std::nullopt;
}

std::optional<Span> gateway_silence(const History& history, const std::string& service) {
    const Span loaded = load_span(history).value_or(timeline(history));
    Duration last = loaded.from;
    for (const auto& window : history.all<GatewayWindow>()) {
        if (window.service != service || window.at < last) continue;
        if (std::min(window.at, loaded.to) - last > longest_between_counts) return Span{last, window.at};
        last = window.at;
    }
    return loaded.to - last > longest_between_counts ? std::optional(Span{last, loaded.to}) : std::nullopt;
}

std::optional<Duration> clients_were_first(const History& history, const std::string& service) {
    const auto& gateways = history.all<GatewayPlaced>();
    const auto placed = std::ranges::find(gateways, service, &GatewayPlaced::service);
    return placed != gateways.end() && placed->clients_were_first ? std::optional(placed->at) : std::nullopt;
}

std::set<std::string> callers_of(const History& history, const std::string& service) {
    return workloads_at(clients_of(history, service),
                        history.all<PodState>() | std::views::filter([](const PodState& pod) { return !pod.harness; }));
}

Interception interception_of(const History& history, const Workloads& workloads, const std::string& service) {
    const Duration end = timeline(history).to;
    std::vector<PodState> pods;
    for (const auto& workload : std::views::values(workloads)) {
        for (const auto& pod : workload.pods) {
            const auto next = std::ranges::upper_bound(pod.states, end, {}, &Timed<PodState>::at);
            if (next != pod.states.begin() && !(*std::prev(next))->gone) pods.push_back(**std::prev(next));
        }
    }
    return {clients_of(history, service), pods};
}

Doubt bypassed(const std::string& service, const std::set<std::string>& callers) {
    return {"old_connections_unseen",
            fmt::format("calls to {} on connections from before the run could not be counted.", service),
            fmt::format(
                "Begin the faults with a rolling_deploy of {}.",
                callers.empty() || callers.contains("") ? "its callers" : fmt::to_string(fmt::join(callers, ", ")))};
}

}  // namespace peakproof::inline facts
