#include "checks/evidence/load.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace peakproof::inline facts {
namespace {

constexpr Duration on_time = 1s;                ///< A request that is later than this adds to another second's load.
constexpr std::size_t stretch_seconds = 10;     ///< http_slo's default window.
constexpr double most_missed_in_stretch = 0.1;  ///< An autoscaler's tolerance, so it would have acted alike.
constexpr double most_missed_in_run = 0.01;     ///< What http_slo lets fail by default.
/// Of a span's samples. A machine that was full for less had time to catch up.
constexpr double least_share_saturated = 0.5;

// A refused request was still offered, but a message that the broker did not take puts no load on consumers.
std::int64_t missed_in(const LoadSecond& second, bool kafka) {
    const auto lost = second.sum(&LoadWindow::scheduled) - second.sum(kafka ? &LoadWindow::ok : &LoadWindow::sent);
    return std::max(lost, second.count_above(&LoadWindow::lateness, on_time));
}

}  // namespace

std::int64_t LoadSecond::sum(std::int64_t LoadWindow::* field) const {
    std::int64_t total = 0;
    for (const auto* window : windows) total += window->*field;
    return total;
}

std::int64_t LoadSecond::count_above(Histogram LoadWindow::* histogram, Duration limit) const {
    std::int64_t total = 0;
    for (const auto* window : windows) total += (window->*histogram).count_above(limit);
    return total;
}

std::int64_t LoadSecond::errors(std::string_view class_prefix) const {
    std::int64_t total = 0;
    for (const auto* window : windows) {
        for (const auto& [name, count] : window->errors) total += name.starts_with(class_prefix) ? count : 0;
    }
    return total;
}

std::vector<LoadSecond> load_seconds(const History& history, const std::string& load,
                                     const std::optional<std::string>& tag) {
    std::map<Duration, std::vector<const LoadWindow*>> by_start;
    for (const auto& window : history.all<LoadWindow>()) {
        if (window.load == load && (!tag || window.tag == *tag)) by_start[window.start].push_back(&window);
    }
    std::vector<LoadSecond> seconds;
    for (auto& [start, windows] : by_start) {
        // Agents' clocks differ by a little, and so do their starts.
        if (seconds.empty() || start - seconds.back().start >= 500ms) seconds.push_back({start, {}});
        seconds.back().windows.append_range(windows);
    }
    return seconds;
}

std::vector<LoadSecond> without_idle(std::vector<LoadSecond> seconds) {
    std::erase_if(seconds, [](const LoadSecond& second) { return second.sum(&LoadWindow::scheduled) <= 0; });
    return seconds;
}

std::span<const LoadSecond> seconds_within(std::span<const LoadSecond> seconds, Span span) {
    const auto first = std::ranges::upper_bound(seconds, span.from - 1s, {}, &LoadSecond::start);
    return {first, std::ranges::lower_bound(first, seconds.end(), span.to, {}, &LoadSecond::start)};
}

std::int64_t sum_of(std::span<const LoadSecond> seconds, std::int64_t LoadWindow::* field) {
    std::int64_t total = 0;
    for (const auto& second : seconds) total += second.sum(field);
    return total;
}

LoadWindow merged(std::span<const LoadSecond> seconds) {
    LoadWindow total{};
    for (const auto& second : seconds) {
        for (const auto* window : second.windows) total.add(*window);
    }
    return total;
}

std::optional<Span> load_span(const History& history, const std::vector<std::string>& loads) {
    std::optional<Span> span;
    for (const auto& window : history.all<LoadWindow>()) {
        if (window.scheduled == 0 || (!loads.empty() && !std::ranges::contains(loads, window.load))) continue;
        extend(span, {window.start, window.start + 1s});
    }
    return span;
}

std::string errors_in_words(const std::map<std::string, std::int64_t>& errors) {
    std::string words;
    for (const auto& [name, count] : errors)
        words += fmt::format("{}{} {}", words.empty() ? "" : ", ", format_count(count), name);
    return words;
}

std::optional<Shortfall> find_shortfall(const Run& run, const std::string& load) {
    const auto seconds = without_idle(load_seconds(run.history, load));
    if (seconds.empty()) return std::nullopt;
    const bool kafka = run.scenario.load.at(load).kafka.has_value();
    std::vector<std::int64_t> missed{0};
    std::vector<std::int64_t> scheduled{0};
    for (const auto& second : seconds) {
        missed.push_back(missed.back() + missed_in(second, kafka));
        scheduled.push_back(scheduled.back() + second.sum(&LoadWindow::scheduled));
    }
    const auto length = std::min(stretch_seconds, seconds.size());
    const auto within = [&](const auto& running, std::size_t first) {
        return running[first + length] - running[first];
    };
    const auto share = [&](std::size_t first) {
        return ratio(within(missed, first), within(scheduled, first)).value_or(0);
    };
    const auto worst = std::ranges::max(std::views::iota(0UZ, seconds.size() - length + 1), {}, share);
    if (share(worst) <= most_missed_in_stretch &&
        ratio(missed.back(), scheduled.back()).value_or(0) <= most_missed_in_run) {
        return std::nullopt;
    }
    const double requested = ratio(within(scheduled, worst), static_cast<std::int64_t>(length)).value_or(0);
    return Shortfall{
        {seconds[worst].start, seconds[worst + length - 1].span().to}, requested, requested * (1 - share(worst))};
}

std::string Strain::words() const {
    if (saturated) return "the lab's machine had no CPU to spare";
    if (unsent > 0) return fmt::format("the generator could not send {}", counted(unsent, "request"));
    return lateness > stall ? fmt::format("the generator ran {} late", format_duration(lateness))
                            : fmt::format("the host stalled for {}", format_duration(stall));
}

Strain strain_during(const History& history, Span span, std::span<const LoadSecond> seconds) {
    Strain strain;
    // A stall is reported once it is over, so a long one is stamped long after it began.
    constexpr Duration longest_plausible_stall = 2min;
    const auto& samples = history.all<HostSample>();
    std::int64_t taken = 0;
    std::int64_t full = 0;
    for (auto sample = std::ranges::lower_bound(samples, span.from, {}, &Timed<HostSample>::at);
         sample != samples.end() && sample->at <= span.to + longest_plausible_stall; ++sample) {
        if (sample->at - sample->longest_stall - 1s > span.to) continue;
        strain.stall = std::max(strain.stall, sample->longest_stall);
        ++taken;
        full += sample->cpu_busy >= saturation ? 1 : 0;
    }
    strain.saturated = on_lab(history) && ratio(full, taken).value_or(0) >= least_share_saturated;
    for (const auto& second : seconds_within(seconds, span)) {
        strain.unsent += second.unsent();
        for (const auto* window : second.windows) strain.lateness = std::max(strain.lateness, window->lateness.max());
    }
    return strain;
}

Doubt excused_by(const Strain& strain) {
    const bool late = strain.unsent > 0 || strain.lateness > strain.stall;
    return {late && !strain.saturated ? "generator_late" : "host_starved",
            fmt::format("At that time {}, which could explain it.", strain.words()),
            strain.saturated ? "Run again on a quieter or larger machine, or with less load."
                             : "Run again on a quieter or larger machine, or with more agents."};
}

}  // namespace peakproof::inline facts
