#pragma once

#include <span>
#include <string>
#include <vector>

#include "checks/evidence/doubt.hpp"
#include "checks/evidence/run.hpp"

namespace peakproof::inline facts {

/// One second of a load, over all agents and tags. It points into the history.
struct LoadSecond {
    Duration start;
    std::vector<const LoadWindow*> windows;

    Span span() const { return {start, start + 1s}; }
    std::int64_t sum(std::int64_t LoadWindow::* field) const;
    std::int64_t unsent() const { return sum(&LoadWindow::scheduled) - sum(&LoadWindow::sent); }
    std::int64_t count_above(Histogram LoadWindow::* histogram, Duration limit) const;
    std::int64_t errors(std::string_view class_prefix) const;
};

/// Below this, even a pass with no failure at all leaves room for one request in seven to fail.
inline constexpr std::int64_t fewest_requests = 20;

/// In time order. With no tag, every tag.
std::vector<LoadSecond> load_seconds(const History& history, const std::string& load,
                                     const std::optional<std::string>& tag = {});
/// Leaves out seconds in which nothing was due.
std::vector<LoadSecond> without_idle(std::vector<LoadSecond> seconds);
std::span<const LoadSecond> seconds_within(std::span<const LoadSecond> seconds, Span span);
std::int64_t sum_of(std::span<const LoadSecond> seconds, std::int64_t LoadWindow::* field);
LoadWindow merged(std::span<const LoadSecond> seconds);

/// From the first scheduled request to the last, over all loads or those named.
std::optional<Span> load_span(const History& history, const std::vector<std::string>& loads = {});

/// "40 timeout, 2 status_500"
std::string errors_in_words(const std::map<std::string, std::int64_t>& errors);

/// The stretch in which the generator fell furthest behind its schedule.
struct Shortfall {
    Span when;
    double requested = 0;  ///< A second.
    double achieved = 0;
};

std::optional<Shortfall> find_shortfall(const Run& run, const std::string& load);

inline constexpr double saturation = 0.97;  ///< Of all cores. A full machine never quite reads 100%.

/// Delay that the rehearsal itself added, rather than the system under test.
struct Strain {
    Duration lateness{};
    Duration stall{};
    std::int64_t unsent = 0;
    /// A lab cluster's one machine had no CPU to spare for most of the time, so its pods may have waited on each other.
    bool saturated = false;

    Duration total() const { return lateness + stall; }
    /// Whether it could account for a measurement that is past its limit. Jitter far below the limit never does.
    bool explains(Duration measured, Duration limit) const {
        constexpr int jitter_part = 10;
        return saturated || (total() >= limit / jitter_part && measured - total() <= limit);
    }
    /// A request that lost half of its time may well time out.
    bool explains_timeouts(Duration timeout) const { return saturated || total() >= timeout / 2; }
    /// As a failure's excuse.
    std::optional<Strain> only_if(bool explains_it) const { return explains_it ? std::optional(*this) : std::nullopt; }
    std::string words() const;
};

Strain strain_during(const History& history, Span span, std::span<const LoadSecond> seconds = {});

/// What a failure comes to, when the strain could explain it.
Doubt excused_by(const Strain& strain);

}  // namespace peakproof::inline facts
