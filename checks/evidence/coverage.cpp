#include "checks/evidence/coverage.hpp"

#include <ranges>

#include <fmt/format.h>

namespace peakproof::inline facts {
namespace {

constexpr Duration report_period = 1s;
constexpr Duration time_to_reconnect = 5s;  ///< An observer's time-out, which may begin just as the server returns.
constexpr Duration longest_pause = 3s;      ///< Beyond two intervals. A busy node stalls a thread for about so long.
/// Ten samples at the slowest usual pace, so that one slow sample is never a large part.
constexpr Duration sampling_stretch = 10s;
/// A query that takes a few times its interval still shows a peak. One sample in more than five may not.
constexpr double least_share_sampled = 0.2;

using Reports = std::vector<const Timed<Coverage>*>;

std::optional<Span> longest_blind_spot(const Reports& reports, Span whole, const std::vector<Span>& outages) {
    std::optional<Span> worst;
    Duration tolerance = longest_pause;
    const auto consider = [&](Span blind) {
        blind = {std::max(blind.from, whole.from), std::min(blind.to, whole.to)};
        Duration unexcused = blind.length();
        for (const Span outage : outages) unexcused -= blind.shared_with(outage);
        if (unexcused > tolerance && (!worst || blind.length() > worst->length())) worst = blind;
    };
    std::optional<Duration> looked;
    for (const auto* coverage : reports) {
        tolerance = longest_pause + 2 * coverage->interval;
        consider({coverage->at - coverage->longest_blind, coverage->at});
        if (coverage->samples == 0) continue;
        consider({looked.value_or(whole.from), coverage->at - report_period});
        looked = coverage->at;
    }
    if (!looked) return whole;
    consider({*looked, whole.to - report_period});
    return worst;
}

struct ThinStretch {
    Span when;
    std::int64_t taken = 0;
    std::int64_t due = 0;
};

std::optional<ThinStretch> first_thin_stretch(Reports reports, Span whole, const std::vector<Span>& outages) {
    std::erase_if(reports, [&](const auto* report) { return !whole.contains(report->at) || report->interval <= 0s; });
    if (reports.size() < 2) return std::nullopt;
    const Duration length = std::min(sampling_stretch, reports.back()->at - reports.front()->at);
    std::int64_t taken = 0;
    for (std::size_t first = 0, last = 0; first + 1 < reports.size(); taken -= reports[++first]->samples) {
        while (last + 1 < reports.size() && (last == first || reports[last]->at - reports[first]->at < length))
            taken += reports[++last]->samples;
        const Span when{reports[first]->at, reports[last]->at};
        if (when.length() < length) break;
        const auto due = when.length() / reports[last]->interval;
        if (static_cast<double>(taken) < least_share_sampled * static_cast<double>(due) &&
            std::ranges::none_of(outages, [&](Span outage) { return outage.overlaps(when); }))
            return ThinStretch{when, taken, due};
    }
    return std::nullopt;
}

}  // namespace

std::vector<Span> planned_outages(const History& history, const ObjectRef& server) {
    std::vector<Span> outages;
    for (const auto& outage : history.all<PlannedOutage>()) {
        if (outage.server != server) continue;
        if (!outage.over) outages.push_back({outage.at - report_period, history.end()});
        if (outage.over && !outages.empty()) outages.back().to = outage.at + time_to_reconnect;
    }
    return outages;
}

std::optional<Doubt> blindness(const History& history, const SourceId& observer) {
    Reports reports;
    std::string ending = ".";
    for (const auto& coverage : history.all<Coverage>()) {
        if (coverage.observer != observer) continue;
        reports.push_back(&coverage);
        if (!coverage.error.empty()) ending = ": " + coverage.error;
    }
    const Span whole = timeline(history);
    const auto outages = planned_outages(history, observer.target);
    Doubt doubt{.cause = "observer_blind", .remedy = "See that the agent can reach it throughout, and run again."};
    if (const auto blind = longest_blind_spot(reports, whole, outages)) {
        doubt.when = blind;
        doubt.summary = fmt::format("{} saw nothing for {} from {}{}", observer.name(),
                                    format_duration(blind->length()), moment(history, blind->from), ending);
    } else if (const auto thin = first_thin_stretch(reports, whole, outages)) {
        doubt.when = thin->when;
        doubt.summary = fmt::format("{} took only {} of {} samples from {}{}", observer.name(), thin->taken, thin->due,
                                    moment(history, thin->when.from), ending);
    }
    return doubt.when ? std::optional(doubt) : std::nullopt;
}

std::optional<Duration> last_look(const History& history, const SourceId& observer) {
    for (const auto& coverage : history.all<Coverage>() | std::views::reverse) {
        if (coverage.observer == observer && coverage.samples > 0) return coverage.at;
    }
    return std::nullopt;
}

Doubt events_lost(const History& history, const Timed<Gap>& gap) {
    return {.cause = "events_lost",
            .summary = fmt::format("events were lost by {} from {} to {}: {}", gap.of.name(), moment(history, gap.from),
                                   moment(history, gap.at), gap.reason),
            .remedy = "Run again.",
            .when = Span{gap.from, gap.at}};
}

}  // namespace peakproof::inline facts
