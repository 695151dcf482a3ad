#include "checks/facts/coverage.hpp"

#include <ranges>

#include "support/text.hpp"

namespace peakproof::inline facts {
namespace {

constexpr Duration report_period = 1s;
constexpr Duration time_to_reconnect = 5s;

std::vector<Span> planned_outages(const History& history, const std::string& observer) {
    const auto parts = split(observer, '/');
    std::vector<Span> outages;
    if (parts.size() < 2 || parts[0] == "pods") return outages;
    // An output's name is output/LOAD/topic/TOPIC or output/LOAD/DATABASE/QUERY.
    const bool output = parts[0] == "output" && parts.size() > 2;
    const bool reads_kafka = parts[0] == "lag" || (output && parts[2] == "topic");
    const std::string server = reads_kafka ? kafka_outage : parts[output ? 2 : 1];
    for (const auto& outage : history.all<PlannedOutage>()) {
        if (outage.database != server) continue;
        if (!outage.over) outages.push_back({outage.at - report_period, history.end()});
        if (outage.over && !outages.empty()) outages.back().to = outage.at + time_to_reconnect;
    }
    return outages;
}

}  // namespace

std::optional<Span> blind_spot(const History& history, const std::string& observer) {
    const Span whole = timeline(history);
    const auto outages = planned_outages(history, observer);
    std::optional<Span> worst;
    Duration tolerance = 3s;
    const auto consider = [&](Span blind) {
        blind = {std::max(blind.from, whole.from), std::min(blind.to, whole.to)};
        Duration unexcused = blind.length();
        for (const Span outage : outages) unexcused -= blind.shared_with(outage);
        if (unexcused > tolerance && (!worst || blind.length() > worst->length())) worst = blind;
    };
    std::optional<Duration> looked;
    for (const auto& coverage : history.all<Coverage>()) {
        if (coverage.observer != observer) continue;
        tolerance = 3s + 2 * coverage.interval;
        consider({coverage.at - coverage.longest_blind, coverage.at});
        if (coverage.samples == 0) continue;
        consider({looked.value_or(whole.from), coverage.at - report_period});
        looked = coverage.at;
    }
    if (!looked) return whole;
    consider({*looked, whole.to - report_period});
    return worst;
}

std::optional<Duration> last_look(const History& history, const std::string& observer) {
    for (const auto& coverage : history.all<Coverage>() | std::views::reverse) {
        if (coverage.observer == observer && coverage.samples > 0) return coverage.at;
    }
    return std::nullopt;
}

}  // namespace peakproof::inline facts
