#include <algorithm>

#include <fmt/format.h>

#include "checks/evidence/evidence.hpp"
#include "checks/fix_places.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

std::string length_in_words(Duration length) {
    if (length >= 1h) return fmt::format("{:.3g} h", to_seconds(length) / 3600);
    return length >= 3min ? fmt::format("{} min", length / 1min) : format_duration(length);
}

class MemoryLasts : public Check {
public:
    void describe(Fields& /*fields*/) override {}

    std::string question() const override { return "Does memory last through the whole peak?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto trends = evidence.memory_trends();
        const auto peak = evidence.scenario().peak_lasts;
        if (trends.empty()) {
            return Doubt{"nothing_to_judge",
                         fmt::format("no container with a memory limit was watched through {} of steady load.",
                                     format_duration(MemoryTrends::shortest)),
                         "Hold the load for longer."};
        }
        const auto lasts = [&](const MemoryTrend& trend) { return trend.lasts().value_or(Duration::max()); };
        const auto& worst = *std::ranges::min_element(trends, {}, lasts);
        if (lasts(worst) >= peak) {
            const auto shortest = std::ranges::min(trends, {}, &MemoryTrend::watched).watched;
            return Held{
                fmt::format("no container's memory was on course for its limit within {}", length_in_words(peak)),
                {std::ssize(trends), 1, "container", "with a memory limit"},
                {{"slow_leak_unseen",
                  fmt::format("a leak too slow to show in {} of steady load", format_duration(shortest))}}};
        }
        const auto limit = worst.container.memory_limit.value();
        figures.evidence = {{"workload", worst.container.workload},
                            {"container", worst.container.name},
                            {"bytes_per_s", worst.bytes_a_second},
                            {"limit", limit},
                            {"lasts_s", seconds_json(lasts(worst))}};
        const Fix fix{.object = evidence.object_of(worst.container.workload),
                      .setting = Setting::memory_limit,
                      .advice =
                          "Find what it keeps from each request. If it is a cache or a heap that is still "
                          "filling, hold the load until it levels off.",
                      .container = worst.container.name};
        return Doubt{"memory_climbing",
                     fmt::format("{}'s memory grows by {:.2g} MiB a second under steady load, and would reach its "
                                 "limit {} into a peak of {}.",
                                 worst.container.workload, worst.bytes_a_second / mebibyte,
                                 length_in_words(lasts(worst)), length_in_words(peak)),
                     placed_words({fix}, evidence),
                     {fmt::format("The container {} of {} held {:.0f} of {:.0f} MiB after {} of steady load.",
                                  worst.container.name, worst.container.pod, static_cast<double>(worst.held) / mebibyte,
                                  static_cast<double>(limit) / mebibyte, format_duration(worst.watched))},
                     Span{worst.until - worst.watched, worst.until}};
    }

private:
    static constexpr double mebibyte = 1 << 20;
};

}  // namespace

std::unique_ptr<Check> make_memory_lasts() {
    return std::make_unique<MemoryLasts>();
}

}  // namespace peakproof
