#include "forecast/topic.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "forecast/pod_costs.hpp"

namespace peakproof::forecast {
namespace {

/// The value at a time between two seconds.
double between(const std::vector<double>& by_second, double time) {
    const auto before = static_cast<std::size_t>(std::max(0.0, time));
    if (before + 1 >= by_second.size()) return by_second.back();
    return std::lerp(by_second[before], by_second[before + 1], std::max(0.0, time) - static_cast<double>(before));
}

}  // namespace

Topic::Topic(Needs::Pair group_and_topic, const QueueCalibration& measured, std::int64_t partitions, Tier& workers,
             const World& world)
    : name_(std::move(group_and_topic)),
      workers_(workers),
      commit_delay_(to_seconds(measured.commit_delay)),
      age_skew_(measured.age_skew),
      pause_(to_seconds(measured.pause) * (1 + (world.slowness / 2))),
      members_(workers.deployment().ready()),
      consumed_(static_cast<std::size_t>(partitions)) {}

void Topic::advance(double produced) {
    produced_.push_back(produced_.back() + produced);
    const auto members = workers_.deployment().ready();
    if (std::exchange(members_, members) != members) paused_for_ = std::max(paused_for_, pause_);
    const double working = 1 - std::min(1.0, paused_for_);
    paused_for_ -= 1 - working;

    const auto count = partitions();
    const auto consumers = std::min(members, count);
    const double available =
        between(produced_, static_cast<double>(produced_.size() - 1) - commit_delay_) / static_cast<double>(count);
    double done = 0;
    for (auto&& [partition, consumed] : std::views::enumerate(consumed_)) {
        if (consumers == 0 || working == 0) break;
        // Where they do not divide evenly, the first consumers have one partition more.
        const auto shared_with = (count / consumers) + (partition % consumers < count % consumers ? 1 : 0);
        const double taken =
            std::min(available - consumed, working * workers_.capacity_each() / static_cast<double>(shared_with));
        consumed += taken;
        done += taken;
    }
    workers_.work(done, done);
}

double Topic::committed() const {
    return std::ranges::fold_left(consumed_, 0.0, std::plus());
}

double Topic::age_after(double consumed) const {
    const double read = consumed * static_cast<double>(partitions());
    const auto after = std::ranges::upper_bound(produced_, read);  // The second in which it was produced.
    if (after == produced_.end() || after == produced_.begin()) return 0;
    const double into_second = (read - *std::prev(after)) / (*after - *std::prev(after));
    return (static_cast<double>(produced_.end() - after) - into_second) * age_skew_;
}

double Topic::oldest() const {
    return age_after(std::ranges::min(consumed_));
}

bool Topic::has_moved() const {
    // A quarter of the error of measuring, so no peak between two samples changes a verdict that all plays agree on.
    const auto differs = [](double now, double then) { return std::abs(now - then) > measuring_error / 4 * then; };
    return differs(lag() + 1, sampled_lag_ + 1) || differs(oldest() + 1, sampled_age_ + 1);
}

LagSample Topic::sample() {
    sampled_lag_ = lag();
    sampled_age_ = oldest();
    const auto count = static_cast<double>(partitions());
    const auto total = std::llround(produced_.back());
    LagSample sample{name_.first, name_.second};
    for (const auto& [partition, consumed] : std::views::enumerate(consumed_)) {
        const auto end = (total / partitions()) + (partition < total % partitions() ? 1 : 0);
        const auto behind = std::min<std::int64_t>(end, std::llround((produced_.back() / count) - consumed));
        sample.partitions.push_back({static_cast<std::int32_t>(partition), end - behind, 0, end,
                                     from_seconds(behind > 0 ? age_after(consumed) : 0)});
    }
    return sample;
}

}  // namespace peakproof::forecast
