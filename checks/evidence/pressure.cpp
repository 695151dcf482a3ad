#include "checks/evidence/pressure.hpp"

#include <algorithm>

namespace peakproof::inline facts {
namespace {

/// Random arrivals seldom leave a pause of more than four usual ones.
constexpr int usual_pauses_bridged = 4;
constexpr Duration longest_pause_bridged = 15s;  ///< One cycle of an autoscaler, which would then see no load.
constexpr Duration edge_slack = 1s;              ///< Load is counted by the second.
/// The rest allows for a load that begins with the fault. A rollout does its harm in its middle and at its end.
constexpr double least_share_loaded = 0.8;
constexpr std::size_t seconds_of_a_peak = 10;  ///< A shorter spike is not what the faults were meant to meet.
constexpr double trickle_share = 0.05;         ///< Below the rate at which `init`'s drafts begin, a twelfth.

std::vector<Span> joined(std::vector<Span> spans, Duration bridge) {
    std::ranges::sort(spans, {}, &Span::from);
    std::vector<Span> whole;
    for (const Span span : spans) {
        if (whole.empty() || span.from > whole.back().to + bridge) whole.push_back(span);
        whole.back().to = std::max(whole.back().to, span.to);
    }
    return whole;
}

}  // namespace

std::vector<Span> busy_spans(std::vector<Span> moments) {
    std::ranges::sort(moments, {}, &Span::from);
    std::vector<Duration> steps;
    steps.reserve(moments.size());
    for (std::size_t index = 1; index < moments.size(); ++index)
        steps.push_back(moments[index].from - moments[index - 1].from);
    std::ranges::sort(steps);
    const Duration usual = steps.empty() ? Duration{} : steps[(steps.size() - 1) / 2];
    return joined(std::move(moments), std::min(usual_pauses_bridged * usual, longest_pause_bridged));
}

std::vector<Span> busy_spans(std::span<const LoadSecond> seconds) {
    if (seconds.empty()) return {};
    std::vector<std::int64_t> rates;
    rates.reserve(seconds.size());
    for (const auto& second : seconds) rates.push_back(second.sum(&LoadWindow::scheduled));
    std::ranges::sort(rates, std::greater());
    const auto peak = static_cast<double>(rates[std::min(seconds_of_a_peak, rates.size()) - 1]);
    std::vector<Span> moments;
    for (const auto& second : seconds) {
        if (static_cast<double>(second.sum(&LoadWindow::scheduled)) > trickle_share * peak)
            moments.push_back(second.span());
    }
    return busy_spans(std::move(moments));
}

std::vector<Span> spans_behind(const Backlog& backlog) {
    constexpr Duration uncommitted_for = 5s;  // The usual interval between automatic commits.
    std::vector<Span> spans;
    const auto& lags = backlog.lags;
    for (std::size_t index = 1; index < lags.size(); ++index) {
        if (const auto& lag = lags[index - 1]; lag.age > uncommitted_for)
            spans.push_back({lag.at - lag.age, lags[index].at});
    }
    return joined(std::move(spans), 0s);
}

std::optional<Duration> idle_during(Span fault, std::vector<Span> busy) {
    for (auto& span : busy) span = span.widened(edge_slack, edge_slack);
    Duration loaded{};
    bool met = false;
    for (const Span span : joined(std::move(busy), 0s)) {
        loaded += span.shared_with(fault);
        met = met || span.overlaps(fault);
    }
    if (met && to_seconds(loaded) >= least_share_loaded * to_seconds(fault.length())) return std::nullopt;
    return fault.length() - loaded;
}

}  // namespace peakproof::inline facts
