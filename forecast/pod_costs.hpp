#pragma once

// What one pod costs and can do, each figure from one run.

#include <algorithm>
#include <cmath>

#include "forecast/work_done.hpp"

namespace peakproof::forecast {

/// Two runs of one scenario differ by about this share in a rate or a cost.
inline constexpr double measuring_error = 0.08;

/// `values` is not empty.
template <class T>
T quantile(std::vector<T> values, double share) {
    const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

/// Never empty. Pods that began under load are preferred, as a cluster that is being set up is slower.
std::vector<PodTimes> pod_times(const Workload& workload, Span timeline, bool& saw_pods_leave);

/// Unset if the run shows no CPU of its pods.
std::optional<CpuCost> cpu_cost(const std::vector<ContainerLife>& lives, const std::string& workload,
                                const WorkDone& work);

std::map<std::string, double> metric_rates(const Workload& workload, const WorkDone& work);

/// The most that one pod did a second, for long enough that it was no burst.
double most_done(const WorkDone& work);

/// How old the oldest message usually is while consumers keep up.
Duration commit_delay(const Backlog& backlog);
/// How many times longer the oldest message waited than if all had been read in order. Partitions are not read evenly.
double age_skew(const Backlog& backlog);
Duration rebalance_pause(const Backlog& backlog, const Workload& workers, Duration commit_delay);
/// What one consumer does a second with a backlog before it. Unset if the run had none for long enough.
std::optional<double> rate_flat_out(const WorkDone& work, Duration commit_delay, std::int64_t partitions);

}  // namespace peakproof::forecast
