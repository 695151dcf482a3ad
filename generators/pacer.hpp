#pragma once

#include <functional>

#include "generators/schedule.hpp"

namespace peakproof {

/// Splits the delay of overdue requests between the generator and the system under test. What is left once the
/// time spent waiting on that system is taken off is the delay that the generator would have had on its own.
class Lateness {
public:
    void excuse(Duration waited) { excused_ += waited; }

    /// Call for each request, in the order that they were due.
    Duration of(Duration delay) {
        excused_ = std::min(excused_, delay);
        return delay - excused_;
    }

private:
    Duration excused_{};
};

/// Runs a Schedule against the clock. Its times count from the start of the load.
class Pacer {
public:
    Pacer(const RatePlan& plan, const LoadContext& context);

    Duration start() const { return start_; }  ///< From the context's origin.
    Duration now() const { return since(zero_); }
    /// Reads the clock, and applies a release or a stop that has been requested.
    Duration tick();

    bool stopped() const { return stopped_; }
    /// The grace after a stop has run out.
    bool abandoned(Duration now) const { return now >= abandon_at_; }
    bool finished(Duration now) const { return schedule.next() == never && now >= schedule.end(); }

    /// Runs `wait`, during which overdue requests have no way out, and excuses the time that the thread slept in it.
    void wait_blocked(Duration longest, const std::function<void()>& wait);

    Schedule schedule;
    Lateness lateness;

private:
    const LoadContext& context_;
    Duration start_;
    Clock::time_point zero_;
    bool stopped_ = false;
    Duration abandon_at_ = never;
};

}  // namespace peakproof
