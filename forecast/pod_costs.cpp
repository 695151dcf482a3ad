#include "forecast/pod_costs.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace peakproof::forecast {
namespace {

/// Long enough to even out batches and commits.
constexpr std::size_t stretch = 4;
/// A pod may go on starting for a moment after it is Ready.
constexpr Duration settling_time = 3s;

struct Point {
    double work = 0;
    double cores = 0;
};

// By least squares. Its error is twice the standard error of the slope, and never less than that of measuring.
CpuCost fit_line(const std::vector<Point>& points) {
    const auto count = static_cast<double>(points.size());
    Point mean;
    for (const auto& point : points) mean = {mean.work + (point.work / count), mean.cores + (point.cores / count)};
    double spread = 0;
    double together = 0;
    for (const auto& point : points) {
        spread += (point.work - mean.work) * (point.work - mean.work);
        together += (point.work - mean.work) * (point.cores - mean.cores);
    }
    if (mean.work <= 0) return {mean.cores};
    // The line goes through the mean, and no pod uses less than nothing at rest.
    const double each =
        std::clamp(spread > 0 ? together / spread : mean.cores / mean.work, 0.0, mean.cores / mean.work);
    CpuCost cost{mean.cores - (each * mean.work), each, measuring_error, mean.work};
    double misfit = 0;
    for (const auto& point : points) misfit += std::pow(point.cores - cost.idle - (each * point.work), 2);
    if (each > 0 && spread > 0 && count > 2)
        cost.error = std::clamp(2 * std::sqrt(misfit / (count - 2) / spread) / each, measuring_error, 1.0);
    return cost;
}

}  // namespace

CpuCost CpuCost::leaning(double lean) const {
    const double at_usual = (idle + (each * usual_work)) * (1 + (measuring_error * lean));
    const double slope = each * (1 + (error * lean));
    return {std::max(0.0, at_usual - (slope * usual_work)), slope, error, usual_work};
}

std::vector<PodTimes> pod_times(const Workload& workload, Span timeline, bool& saw_pods_leave) {
    const auto came_under_load = [&](const Pod& pod) { return pod.ready && pod.appeared >= timeline.from; };
    const bool any_did = std::ranges::any_of(workload.pods, came_under_load);
    std::vector<Duration> starting;
    std::vector<Duration> readying;
    std::vector<Duration> leaving;
    for (const auto& pod : workload.pods) {
        if (pod.ready && pod.terminating && pod.gone && !pod.killed && *pod.gone <= timeline.to)
            leaving.push_back(*pod.gone - *pod.terminating);
        if (!pod.ready || (any_did && !came_under_load(pod))) continue;
        starting.push_back(pod.started.value() - pod.scheduled.value_or(pod.appeared));
        readying.push_back(*pod.ready - *pod.started);
    }
    saw_pods_leave = !leaving.empty();
    if (!saw_pods_leave) leaving = {1s, workload.states.back()->grace};
    if (starting.empty()) starting = readying = {0s};
    constexpr int steps = 10;
    std::vector<PodTimes> times;
    for (int step = 0; step <= steps; ++step) {
        const double share = static_cast<double>(step) / steps;
        times.push_back({quantile(starting, share), quantile(readying, share), quantile(leaving, share)});
    }
    return times;
}

std::optional<CpuCost> cpu_cost(const std::vector<ContainerLife>& lives, const std::string& workload,
                                const WorkDone& work) {
    struct Sum {
        std::map<std::string_view, std::pair<Duration, Duration>> used_and_over;  ///< By container.
        double work = 0;
        double readings = 0;
    };
    std::map<std::int64_t, Sum> stretches;
    for (const auto& life : lives) {
        if (life.start->workload != workload || !life.pod->ready) continue;
        for (const auto& [at, used] : life.readings) {
            if (used->over <= 0s || at - used->over < *life.pod->ready + settling_time || at > life.pod->serving().to)
                continue;
            auto& sum = stretches[at / std::chrono::seconds(stretch)];
            auto& [cpu, over] = sum.used_and_over[life.start->name];
            cpu += used->cpu;
            over += used->over;
            const auto seconds = static_cast<std::size_t>(std::max<std::int64_t>(1, (used->over + 500ms) / 1s));
            sum.work += at < work.start + 500ms ? 0 : work.each_pod(work.done, work.second_of(at - 500ms) + 1, seconds);
            ++sum.readings;
        }
    }
    std::vector<Point> points;
    for (const auto& sum : std::views::values(stretches)) {
        auto& point = points.emplace_back(sum.work / sum.readings);
        for (const auto& [cpu, over] : std::views::values(sum.used_and_over))
            point.cores += to_seconds(cpu) / to_seconds(over);
    }
    return points.empty() ? std::nullopt : std::optional(fit_line(points));
}

std::map<std::string, double> metric_rates(const Workload& workload, const WorkDone& work) {
    // A metric trails the load, so only a reading counts whose pods had had the same work for a good while.
    constexpr std::size_t long_enough = 3 * stretch;
    std::map<std::string, std::vector<double>> rates;
    for (const auto* state : workload.autoscaler) {
        const auto end = work.second_of(state->at);
        const double lately = work.each_pod(work.done, end, stretch);
        if (end < long_enough || lately <= 0 ||
            std::abs((work.each_pod(work.done, end, long_enough) / lately) - 1) > measuring_error)
            continue;
        for (const auto& metric : state->metrics) {
            if (metric.current) rates[metric.name].push_back(*metric.current / lately);
        }
    }
    std::map<std::string, double> medians;
    for (const auto& [name, each] : rates) medians[name] = quantile(each, 0.5);
    return medians;
}

double most_done(const WorkDone& work) {
    double most = 0;
    for (auto end = stretch; end <= work.done.size(); ++end)
        most = std::max(most, work.each_pod(work.done, end, stretch));
    return most;
}

Duration commit_delay(const Backlog& backlog) {
    std::vector<Duration> ages;
    for (const auto& [before, now] : std::views::pairwise(backlog.lags)) {
        if (now.produced > before.produced) ages.push_back(now.age);
    }
    // Low among them, since most of a run may be spent behind. Twice the usual automatic commit is a backlog.
    constexpr Duration longest = 10s;
    return ages.empty() ? Duration{} : std::min(quantile(ages, 0.1), longest);
}

Duration rebalance_pause(const Backlog& backlog, const Workload& workers, Duration commit_delay) {
    std::set<std::int64_t> changes;  // Those in one second make one rebalance.
    for (const auto& pod : workers.pods) {
        for (const auto at : {pod.ready, pod.gone}) {
            if (at && *at > backlog.lags.front().at && *at < backlog.lags.back().at) changes.insert(*at / 1s);
        }
    }
    Duration stalled{};
    for (const auto& [before, now] : std::views::pairwise(backlog.lags)) {
        const bool none_committed = now.produced - now.messages <= before.produced - before.messages;
        if (none_committed && before.messages > 0 && now.age > 2 * commit_delay + 1s) stalled += now.at - before.at;
    }
    // With no change to go by: a consumer hears of a rebalance at its next heartbeat, every 3 s by default.
    return changes.empty() ? 1500ms : stalled / std::ssize(changes);
}

double age_skew(const Backlog& backlog) {
    constexpr Duration shortest_backlog = 3s;
    Duration oldest{};
    Duration in_order{};
    for (const auto& lag : backlog.lags) {
        oldest = std::max(oldest, lag.age);
        const auto first_waiting =
            std::ranges::upper_bound(backlog.lags, lag.produced - lag.messages, {}, &Lag::produced);
        if (first_waiting != backlog.lags.end()) in_order = std::max(in_order, lag.at - first_waiting->at);
    }
    return in_order < shortest_backlog ? 1 : std::max(1.0, to_seconds(oldest) / to_seconds(in_order));
}

std::optional<double> rate_flat_out(const WorkDone& work, Duration commit_delay, std::int64_t partitions) {
    std::vector<double> rates;
    for (auto end = stretch + 1; end <= work.done.size(); ++end) {
        const auto is_behind = [&](std::size_t second) { return work.queued(second, (2 * commit_delay) + 2s); };
        if (std::ranges::all_of(std::views::iota(end - stretch - 1, end), is_behind))
            rates.push_back(work.each_pod(work.done, end, stretch));
    }
    // Batches of commits flatter some stretches, and in others consumers stand idle.
    if (rates.size() < 3 || partitions == 0) return std::nullopt;
    return quantile(rates, 0.5);
}

}  // namespace peakproof::forecast
