#include "checks/evidence/delivery.hpp"

#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/evidence/load.hpp"
#include "support/text.hpp"

namespace peakproof::inline facts {
namespace {

/// Past this, the system mostly did something other than the work of a peak.
constexpr double most_failed = 0.5;
/// An SLO may budget for shedding, as of a noisy tenant, but some work must still have been done.
constexpr double least_served = 0.05;
/// With no SLO and no fault. No service is run to such a target, and a starved lab stays below it.
constexpr double most_failed_unjudged = 0.1;
constexpr double failures_worth_a_word = 0.01;  ///< What http_slo allows by default.
constexpr std::size_t outage_seconds = 10;      ///< http_slo's default window.
constexpr std::size_t last_seconds = 2;         ///< Load goes on for 3 s after the last fault, and should end well.
constexpr Duration fault_aftermath = 10s;       ///< For clients to reconnect, and queues to empty.
constexpr Duration schedule_slack = 2s;         ///< Windows are whole seconds, on each agent's own clock.

struct Tally {
    std::int64_t scheduled = 0;
    std::int64_t failed = 0;

    Tally operator+(Tally other) const { return {scheduled + other.scheduled, failed + other.failed}; }
    bool above(double share) const { return static_cast<double>(failed) > share * static_cast<double>(scheduled); }
};

/// The requests whose failures no SLO limits.
struct Unjudged {
    Tally all;
    std::vector<Tally> calm;  ///< Each second that no fault touched.
    std::vector<Tally> busy;  ///< Each second that had requests.

    bool unserved() const {
        const auto sum = [](auto&& tallies) { return std::ranges::fold_left(tallies, Tally{}, std::plus()); };
        return all.above(most_failed) ||
               sum(busy | std::views::reverse | std::views::take(last_seconds)).above(most_failed) ||
               sum(calm).above(most_failed_unjudged) ||
               std::ranges::any_of(calm | std::views::slide(outage_seconds),
                                   [&](const auto& stretch) { return sum(stretch).above(most_failed); });
    }
};

Unjudged unjudged_part(const Run& run, const std::string& load, std::span<const LoadSecond> seconds) {
    const auto& judged = run.scenario.needs.judged_loads;
    const auto& http = run.scenario.load.at(load).http;
    if (!http || judged.contains({load, ""})) return {};
    std::vector<Span> faults;
    for (const auto& fault : run.scenario.faults) {
        if (const auto span = fault_span(run.history, fault.name))
            faults.push_back(span->widened(http->timeout, fault_aftermath));
    }
    Unjudged found;
    for (const auto& second : seconds) {
        Tally tally;
        for (const auto* window : second.windows) {
            if (!judged.contains({load, window->tag})) tally = tally + Tally{window->scheduled, window->failed};
        }
        found.all = found.all + tally;
        if (tally.scheduled > 0) found.busy.push_back(tally);
        if (std::ranges::none_of(faults, [&](Span fault) { return fault.overlaps(second.span()); }))
            found.calm.push_back(tally);
    }
    return found;
}

// A generator reports every second of its schedule, the idle ones too.
bool spans_its_schedule(const Run& run, const std::string& load, std::span<const LoadSecond> seconds) {
    if (seconds.empty()) return false;
    const Duration start = timeline(run.history).from;
    const Duration planned_end = start + run.scenario.load.at(load).plan.fixed_length();
    const auto apart = [](const LoadSecond& one, const LoadSecond& next) {
        return next.start - one.start > schedule_slack;
    };
    return seconds.front().start <= start + schedule_slack &&
           seconds.back().span().to + schedule_slack >= planned_end &&
           std::ranges::adjacent_find(seconds, apart) == seconds.end();
}

std::optional<Doubt> unfinished(const Run& run, const Delivery& delivery, std::span<const LoadSecond> seconds) {
    std::int64_t finished = 0;
    std::string error;
    for (const auto& end : run.history.all<LoadEnded>()) {
        if (end.load != delivery.load) continue;
        finished += end.complete && end.error.empty() ? 1 : 0;
        if (!end.error.empty()) error = end.error;
    }
    if (finished >= run.scenario.agents && error.empty() && delivery.total.scheduled > 0 &&
        spans_its_schedule(run, delivery.load, seconds))
        return std::nullopt;
    return Doubt{.cause = "load_incomplete",
                 .summary = fmt::format("the schedule of {} did not run to the end; {} sent{}{}", delivery.load,
                                        format_count(delivery.total.sent), error.empty() ? "." : ": ", error),
                 .remedy = "Remove the cause, and run again."};
}

// A wrong URL or header fails at once and from the start, so time-outs or a good start mean that the requests were
// work.
bool gave_way(const LoadWindow& total) {
    return total.ok >= fewest_requests ||
           (total.errors.contains("timeout") && Tally{total.failed, total.errors.at("timeout")}.above(most_failed));
}

void judge_service(Delivery& delivery, const Unjudged& unjudged) {
    const auto& total = delivery.total;
    const bool mostly_failed = Tally{total.scheduled, total.failed - total.shed}.above(most_failed) ||
                               Tally{total.scheduled, total.failed}.above(1 - least_served);
    if (mostly_failed || unjudged.unserved()) {
        delivery.doubt = {
            .cause = "load_not_served",
            .summary = fmt::format("only {} of {} of {} succeeded{}, so the system did not do the work of a peak.",
                                   format_count(total.ok), counted(total.scheduled, "request"), delivery.load,
                                   total.errors.empty() ? "" : " (" + errors_in_words(total.errors) + ")"),
            .remedy = !mostly_failed ? "Add an http_slo for this load, which says how many requests may fail."
                      : gave_way(total)
                          ? "Find why the service gave way, or begin with less load."
                          : "See that the load's URL, method and headers are right, and that the service works."};
        delivery.figures = {{"errors", to_json(total.errors)}};
    } else if (unjudged.all.above(failures_worth_a_word)) {
        delivery.not_shown = {
            "failures_not_judged",
            fmt::format("whether it is acceptable that {} of {} of {} failed, as no SLO judges them",
                        format_count(unjudged.all.failed), counted(unjudged.all.scheduled, "request"), delivery.load)};
    }
}

}  // namespace

Delivery delivery_of(const Run& run, const std::string& load) {
    const auto seconds = load_seconds(run.history, load);
    Delivery delivery{load, merged(seconds)};
    if (const auto shortfall = find_shortfall(run, load)) {
        delivery.doubt = {
            .cause = "load_not_delivered",
            .summary = fmt::format("the generator achieved {}/s of the {}/s requested, from {} to {}.",
                                   format_count(std::llround(shortfall->achieved)),
                                   format_count(std::llround(shortfall->requested)),
                                   moment(run.history, shortfall->when.from), moment(run.history, shortfall->when.to)),
            .remedy = "Give the generator more CPU or more agents, or lower the rate.",
            .when = shortfall->when};
        delivery.figures = {{"requested_per_s", shortfall->requested}, {"achieved_per_s", shortfall->achieved}};
        return delivery;
    }
    delivery.doubt = unfinished(run, delivery, seconds);
    if (!delivery.doubt) judge_service(delivery, unjudged_part(run, load, seconds));
    return delivery;
}

}  // namespace peakproof::inline facts
