#include "checks/cpu_limits.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/format.h>

namespace peakproof {
namespace {

constexpr Duration enforcement_period = 100ms;
// Throttled in half of all periods, a container has work waiting half of the time.
constexpr double held_back = 0.5;
// A window's requests were due before the readings that tell of them.
constexpr Duration readings_trail_by = 3s;
// Queues stay short up to about this share of a limit.
constexpr double comfortable_use = 0.7;

/// The pods of one container of one workload, while they were Ready: a start is often throttled, and serves nobody.
class Throttling {
public:
    struct Sums {
        Duration over{}, cpu{};
        std::int64_t throttled = 0;

        double share() const {
            return over > 0s ? std::min(1.0, to_seconds(throttled * enforcement_period) / to_seconds(over)) : 0;
        }
        double cores() const { return over > 0s ? to_seconds(cpu) / to_seconds(over) : 0; }
    };

    void add(const ContainerLife& life) {
        container = life.start;
        const Span serving{life.pod->ready.value_or(Duration::max()), life.pod->terminating.value_or(Duration::max())};
        for (const auto& reading : life.readings) {
            if (serving.contains(reading.at) && reading.used->throttled) readings_.emplace(reading.at, reading.used);
        }
    }

    Sums during(Span span) const {
        Sums sums;
        for (auto each = readings_.lower_bound(span.from); each != readings_.end() && each->first <= span.to; ++each) {
            sums.over += each->second->over;
            sums.cpu += each->second->cpu;
            sums.throttled += *each->second->throttled;
        }
        return sums;
    }

    /// When the stretch of throttling began that a failure's start falls in.
    std::optional<Duration> onset(Duration failure, Duration earliest) const {
        const auto is_held_back = [&](Duration from) {
            return during({from, from + readings_trail_by}).share() >= held_back;
        };
        auto from = failure + readings_trail_by;
        if (!is_held_back(from)) return std::nullopt;
        while (from > earliest && is_held_back(from - 1s)) from -= 1s;
        return std::max(from, earliest);
    }

    const ContainerStarted* container = nullptr;

private:
    std::multimap<Duration, const ContainerUsage::Reading*> readings_;
};

std::string in_millicores(double cores) {
    return fmt::format("{}m", std::llround(cores * 1000));
}

/// The HTTP loads that go straight to a workload, added up over a span.
LoadWindow traffic_to(Evidence& evidence, const std::string& workload, Span span) {
    LoadWindow total;
    for (const auto& [name, load] : evidence.scenario().load) {
        if (!load.http) continue;
        const auto pods = evidence.pods_behind(target_service(*load.http));
        const auto seconds = evidence.load(name);
        if (!pods || !seconds || pods->front()->last->workload != workload) continue;
        for (const auto& second : *seconds) {
            if (span.contains(second.start)) total.add(merged({&second, 1}));
        }
    }
    return total;
}

Fix raised_limit(Evidence& evidence, const ContainerStarted& container, const Throttling::Sums& used,
                 const LoadWindow& traffic) {
    const double limit = container.cpu_limit.value();
    Fix fix{evidence.object_of(container.workload), Setting::cpu_limit, in_millicores(limit)};
    const auto served = ratio(traffic.completed, traffic.scheduled).value_or(0);
    // With most requests timed out, what was completed no longer tells what the rest would have cost.
    if (served < held_back) {
        fix.advice = fmt::format(
            "Raise {}'s CPU limit from {}, or run more pods. It used all that it was allowed, so the run does not show "
            "how much it needs.",
            container.workload, in_millicores(limit));
        return fix;
    }
    constexpr double step = 0.05;
    const double needed = std::max(limit, used.cores() / std::min(1.0, served)) / comfortable_use;
    fix.to = in_millicores(std::ceil(needed / step) * step);
    fix.bound = Bound::at_least;
    fix.alternative = "run more pods";
    fix.advice = fmt::format("A request takes {} of CPU.", format_duration(used.cpu / traffic.completed));
    return fix;
}

}  // namespace

std::optional<Broken> cpu_limit_behind(Evidence& evidence, Span failure, Figures& figures) {
    const auto lives = evidence.containers();
    if (!lives) return std::nullopt;
    std::map<std::pair<std::string, std::string>, Throttling> by_container;
    for (const auto& life : *lives) {
        if (life.start->cpu_limit) by_container[{life.start->workload, life.start->name}].add(life);
    }

    const auto load_began = evidence.timeline().from;
    const Throttling* first = nullptr;
    std::optional<Duration> first_onset;
    for (const auto& each : std::views::values(by_container)) {
        const auto onset = each.onset(failure.from, load_began);
        // One that was as busy with no load is at work of its own, and no request waits for it.
        const bool busy_at_rest = each.during({Duration{}, load_began}).share() >= held_back;
        if (!onset || busy_at_rest || each.during(failure).share() < held_back ||
            (first_onset && *first_onset <= *onset))
            continue;
        first = &each;
        first_onset = onset;
    }
    if (first == nullptr) return std::nullopt;

    const auto& container = *first->container;
    const auto name = container_in_words(container, *lives);
    const auto used = first->during(failure);
    figures.evidence = {{"workload", container.workload},
                        {"container", container.name},
                        {"throttled", used.share()},
                        {"limit_cores", container.cpu_limit.value()},
                        {"used_cores", used.cores()}};
    return Broken{
        .cause = "cpu_throttled",
        .summary = fmt::format("{} is held back by its CPU limit from {}.", name, evidence.moment(*first_onset)),
        .fixes = {raised_limit(evidence, container, used, traffic_to(evidence, container.workload, failure))},
        .details = {fmt::format("It was throttled in {} of periods at {}, so its work queued.",
                                format_share(used.share()), in_millicores(container.cpu_limit.value()))},
        .when = Span{*first_onset, failure.to},
        .condition = name + " was held back by its CPU limit"};
}

}  // namespace peakproof
