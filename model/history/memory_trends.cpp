#include "model/history/memory_trends.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

namespace peakproof {
namespace {

// Long enough to span several garbage collections, and short enough to forget a warm-up.
constexpr Duration stretch_judged = 90s;
// A warm-up slows down, and a leak does not.
constexpr double least_pace_kept = 0.7;
// Less is within what an allocator takes and gives back.
constexpr std::int64_t least_growth = std::int64_t{2} << 20;
// A rate this much above any before it is a new level, which rightly takes more memory. The five is for chance at low
// rates.
constexpr double new_level = 1.25;
constexpr std::int64_t chance_requests = 5;
// A second's window is recorded only once its last request has an outcome.
constexpr Duration windows_trail_by = 10s;

}  // namespace

std::optional<Duration> MemoryTrend::lasts() const {
    if (bytes_a_second <= 0) return std::nullopt;
    const auto room = static_cast<double>(std::max<std::int64_t>(0, container.memory_limit.value() - held));
    return watched + from_seconds(std::min(room / bytes_a_second, to_seconds(24h * 365)));
}

void MemoryTrends::add(const ContainerStarted& container) {
    if (container.memory_limit) lives_[container.id] = {container};
}

void MemoryTrends::add(const ContainerEnded& ended) {
    if (const auto life = lives_.extract(ended.id)) keep_if_longest(life.mapped(), over_);
}

void MemoryTrends::add(const LoadWindow& window) {
    auto& highest = highest_rates_[{window.load, window.tag}];
    if (window.scheduled > 0 && 2 * window.scheduled >= highest) last_busy_ = std::max(last_busy_, {window.start});
    if (static_cast<double>(window.scheduled - chance_requests) <= new_level * static_cast<double>(highest)) return;
    highest = window.scheduled;
    for (auto& life : std::views::values(lives_)) {
        keep_if_longest(life, over_);
        life = {life.container};
    }
}

void MemoryTrends::add(const PlannedOutage& outage) {
    if (outage.server.kind != "Pod") return;
    if (outage.over) {
        pressed_pods_.erase(outage.server.name);
        return;
    }
    pressed_pods_.insert(outage.server.name);
    for (auto& life : std::views::values(lives_)) {
        if (life.container.pod != outage.server.name) continue;
        keep_if_longest(life, over_);
        life = {life.container};
    }
}

void MemoryTrends::add(const ContainerUsage& usage, Duration at) {
    if (!last_busy_ || at > *last_busy_ + windows_trail_by) return;
    for (const auto& reading : usage.readings) {
        const auto found = lives_.find(reading.id);
        if (found == lives_.end() || pressed_pods_.contains(found->second.container.pod)) continue;
        auto& [container, steady_from, samples] = found->second;
        if (!steady_from) steady_from = at;
        samples.push_back({at, reading.anonymous.value_or(reading.working_set)});
        while (samples.front().at < at - stretch_judged) samples.pop_front();
    }
}

// By the lowest point of each third, which a sawtooth or a passing burst does not move.
void MemoryTrends::keep_if_longest(const Life& life, ByContainer& longest) const {
    if (life.samples.empty()) return;
    const auto [until, held] = life.samples.back();
    const auto from = life.samples.front().at;
    if (until - from < at_least_) return;
    constexpr auto none = std::numeric_limits<std::int64_t>::max();
    std::array floors{none, none, none};
    for (const auto& [at, bytes] : life.samples) {
        auto& floor = floors.at(std::min<std::size_t>(2, static_cast<std::size_t>(3 * (at - from) / (until - from))));
        floor = std::min(floor, bytes);
    }
    if (std::ranges::contains(floors, none)) return;

    MemoryTrend trend{life.container, until - *life.steady_from, until, held};
    const auto earlier = floors[1] - floors[0];
    const auto later = floors[2] - floors[1];
    const auto slower = std::min(earlier, later);
    if (2 * slower >= least_growth && static_cast<double>(later) >= least_pace_kept * static_cast<double>(earlier))
        trend.bytes_a_second = 3 * static_cast<double>(slower) / to_seconds(until - from);

    // Pods that began together count as watched equally long, and the steepest speaks for them.
    constexpr Duration together = 5s;
    const auto [kept, is_new] = longest.try_emplace({life.container.workload, life.container.name}, trend);
    const auto longer_by = trend.watched - kept->second.watched;
    if (longer_by > together || (longer_by > -together && trend.bytes_a_second > kept->second.bytes_a_second))
        kept->second = trend;
}

std::vector<MemoryTrend> MemoryTrends::trends() const {
    auto longest = over_;
    for (const auto& life : std::views::values(lives_)) keep_if_longest(life, longest);
    return std::views::values(longest) | std::ranges::to<std::vector>();
}

std::vector<MemoryTrend> MemoryTrends::ending_within(Duration peak) const {
    auto found = trends();
    std::erase_if(found, [&](const MemoryTrend& trend) { return trend.lasts().value_or(peak) >= peak; });
    std::ranges::sort(found, {}, &MemoryTrend::lasts);
    return found;
}

}  // namespace peakproof
