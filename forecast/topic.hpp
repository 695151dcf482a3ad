#pragma once

#include "forecast/tier.hpp"

namespace peakproof::forecast {

/// One consumer group on one topic. Messages spread evenly over the partitions, and each has one consumer.
class Topic {
public:
    Topic(Needs::Pair group_and_topic, const QueueCalibration& measured, std::int64_t partitions, Tier& workers,
          const World& world);

    /// One second.
    void advance(double produced);
    double lag() const { return produced_.back() - committed(); }
    double committed() const;
    std::int64_t partitions() const { return std::ssize(consumed_); }
    /// Whether the lag has changed by much since the last sample.
    bool has_moved() const;
    LagSample sample();

private:
    /// In seconds, of the first message that waits on a partition from which so many have been read.
    double age_after(double consumed) const;
    double oldest() const;

    Needs::Pair name_;
    Tier& workers_;
    double commit_delay_;
    double age_skew_;
    double pause_;
    double paused_for_ = 0;
    std::int64_t members_;
    std::vector<double> produced_{0};  ///< In all, by the end of each second.
    std::vector<double> consumed_;     ///< By partition.
    double sampled_lag_ = 0;
    double sampled_age_ = 0;
};

}  // namespace peakproof::forecast
