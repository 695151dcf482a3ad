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
        // Over a much shorter time than usual, one burst would pass for steady use.
        if (!restarted && series.is_first && reading.at - latest->at < resolution_ / 2) return series;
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
    for (const auto& [node, scrape] : scrapes) {
        nodes_[node] = extended(old_nodes[node], scrape.node);
        for (const auto& [pod, readings] : scrape.pods) {
            for (const auto& [name, reading] : readings)
                containers_[{pod, name}] = extended(old_containers[{pod, name}], reading);
        }
    }
    return usage();
}

ClusterUsage UsageTracker::begin(const std::vector<FirstReading>& readings, Moment now) {
    for (const auto& first : readings) {
        const auto over = std::chrono::floor<Moment::duration>(first.over);
        if (over <= 0s) continue;
        containers_[{{first.name_space, first.pod}, first.container}] = {
            .earlier = Reading{now - over, to_seconds(first.cpu_before)},
            .latest = Reading{now, to_seconds(first.cpu), static_cast<double>(first.working_set)},
            .is_first = true};
    }
    return usage();
}

ClusterUsage UsageTracker::usage() const {
    ClusterUsage cluster;
    for (const auto& [node, series] : nodes_) {
        if (const auto known = rate(series)) cluster.nodes[node] = *known;
    }
    for (const auto& [key, series] : containers_) {
        if (const auto known = rate(series)) cluster.pods[key.first][key.second] = *known;
    }
    for (const auto& [key, series] : containers_) {
        if (!series.earlier) cluster.pods.erase(key.first);
    }
    return cluster;
}

}  // namespace peakproof::metrics
