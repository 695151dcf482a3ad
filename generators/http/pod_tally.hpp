#pragma once

#include <algorithm>
#include <map>

#include "generators/generator.hpp"

namespace peakproof::http {

/// Gathers each pod's answers between reports. Its times count from the context's origin.
class PodTally {
public:
    static constexpr Duration report_every = 5s;

    explicit PodTally(const LoadContext& context) : context_(context) {}

    void add(const std::string& pod, bool ok, Duration left_at, std::optional<Duration> connected_at) {
        // A header that differs in each answer names no pod, and must not fill the history.
        if (pod.empty() || pod.size() > longest_name || (pods_.size() >= most_pods && !pods_.contains(pod))) return;
        auto& traffic = pods_[pod];
        if (ok) count(traffic.ok, traffic.first_ok, traffic.last_ok, left_at);
        if (!ok) count(traffic.failed, traffic.first_failure, traffic.last_failure, left_at);
        if (connected_at)
            count(traffic.new_connections, traffic.first_connection, traffic.last_connection, *connected_at);
    }

    void report() {
        for (auto& [pod, traffic] : std::exchange(pods_, {})) {
            traffic.load = context_.name;
            traffic.pod = pod;
            if (context_.on_pod_traffic) context_.on_pod_traffic(std::move(traffic));
        }
    }

private:
    static constexpr std::size_t most_pods = 2000;
    static constexpr std::size_t longest_name = 253;

    static void count(std::int64_t& total, std::optional<Duration>& first, std::optional<Duration>& last,
                      Duration time) {
        ++total;
        first = std::min(first.value_or(time), time);
        last = std::max(last.value_or(time), time);
    }

    const LoadContext& context_;
    std::map<std::string, PodTraffic> pods_;
};

}  // namespace peakproof::http
