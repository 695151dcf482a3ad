#include "kind-cluster/metrics/usage.hpp"

#include <utility>

namespace peakproof::metrics {
namespace {

// Over less than this, a container's start-up would pass for its steady use.
constexpr Duration shortest_first_window = 10s;

}  // namespace

UsageTracker::Series UsageTracker::extended(const Series& series, const Reading& reading) const {
    if (reading.at == Moment() || reading.cpu_seconds == 0 || reading.memory_bytes == 0) return {};
    if (const auto& latest = series.latest) {
        // The kubelet refreshes its figures at a pace of its own.
        if (reading.at <= latest->at) return series;
        const bool restarted = reading.started > latest->at || reading.cpu_seconds < latest->cpu_seconds;
        if (!restarted) return {latest, reading};
    }
    const auto age = reading.at - reading.started.value_or(reading.at);
    if (age >= shortest_first_window && age < resolution_) return {Reading{.at = *reading.started}, reading};
    return {std::nullopt, reading};
}

std::optional<Usage> UsageTracker::rate(const Series& series) {
    if (!series.earlier) return std::nullopt;
    const Duration window = series.latest->at - series.earlier->at;
    const double cores = (series.latest->cpu_seconds - series.earlier->cpu_seconds) / to_seconds(window);
    return Usage{series.latest->at, window, cores, series.latest->memory_bytes};
}

ClusterUsage UsageTracker::advance(const std::map<std::string, Scrape>& scrapes) {
    auto old_nodes = std::exchange(nodes_, {});
    auto old_containers = std::exchange(containers_, {});
    ClusterUsage cluster;
    for (const auto& [node, scrape] : scrapes) {
        if (const auto usage = rate(nodes_[node] = extended(old_nodes[node], scrape.node)))
            cluster.nodes[node] = *usage;
        for (const auto& [pod, readings] : scrape.pods) {
            PodUsage containers;
            for (const auto& [name, reading] : readings) {
                const auto& series = containers_[{pod, name}] = extended(old_containers[{pod, name}], reading);
                if (const auto usage = rate(series)) containers[name] = *usage;
            }
            if (containers.size() == readings.size()) cluster.pods[pod] = std::move(containers);
        }
    }
    return cluster;
}

}  // namespace peakproof::metrics
