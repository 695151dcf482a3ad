#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <string>

namespace peakproof::metrics {

/// Five fields, with lists, ranges, steps and names.
class CronSchedule {
public:
    /// Throws BadInput.
    explicit CronSchedule(const std::string& text);

    bool matches(std::chrono::local_time<std::chrono::minutes> minute) const;

private:
    std::array<std::bitset<60>, 5> fields_;
    bool either_day_ = false;  ///< Both kinds of day are restricted, and then either will do.
};

/// Whether `end` comes round before `start` does, which is how KEDA decides. Throws BadInput for an unknown zone.
bool within_schedule(const CronSchedule& start, const CronSchedule& end, const std::string& timezone,
                     std::chrono::system_clock::time_point now);

}  // namespace peakproof::metrics
