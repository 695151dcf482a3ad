#include "checks/evidence/timeline.hpp"

#include <cmath>

namespace peakproof::inline facts {

Span timeline(const History& history) {
    const Duration end = history.began(Phase::cleanup).value_or(history.end());
    return {history.began(Phase::load).value_or(end), end};
}

bool on_lab(const History& history) {
    const auto& clusters = history.all<ClusterFacts>();
    return clusters.empty() || clusters.back().kind != "context";
}

std::string moment(const History& history, Duration at) {
    return format_moment(at - timeline(history).from);
}

json::value offset_json(const History& history, std::optional<Duration> at) {
    return at ? seconds_json(*at - timeline(history).from) : json::value();
}

json::value seconds_json(std::optional<Duration> length) {
    return length ? json::value(std::round(to_milliseconds(*length)) / 1000) : json::value();
}

std::optional<Span> fault_span(const History& history, const std::string& fault) {
    std::optional<Span> span;
    for (const auto& event : history.all<FaultEvent>()) {
        if (event.fault != fault) continue;
        if (event.stage == FaultStage::applied && !span) span = {event.at, std::max(event.at, timeline(history).to)};
        if (event.stage == FaultStage::reverted && span) span->to = event.at;
    }
    return span;
}

}  // namespace peakproof::inline facts
