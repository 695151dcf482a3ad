#include "harness/report/headline.hpp"

#include <fmt/ranges.h>

#include "checks/evidence/backlog.hpp"
#include "checks/evidence/load.hpp"
#include "harness/report/forecast_wording.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

constexpr std::int64_t worst_stretch_seconds = 10;  ///< http_slo's default window.
constexpr double least_share_to_give = 0.01;        ///< Nearer than this to none or to all, a count reads better.

/// What the generator never sent, or an interrupt cut off, is nothing that the system did to a user.
struct Asked {
    std::int64_t requests = 0;
    std::int64_t failed = 0;

    void add(const LoadWindow& window) {
        const auto cut_off = window.errors.contains("interrupted") ? window.errors.at("interrupted") : 0;
        const auto failures = std::max<std::int64_t>(0, window.failed - (window.scheduled - window.sent) - cut_off);
        requests += window.ok + failures;
        failed += failures;
    }
};

/// "12% of 31,000 requests", "3 of 31,000 requests"
std::string part_of(std::int64_t part, std::int64_t whole, std::string_view noun) {
    if (part == 0) return "none of " + counted(whole, noun);
    if (part >= whole) return "all " + counted(whole, noun);
    const double share = ratio(part, whole).value();
    const bool by_count = std::min(share, 1 - share) < least_share_to_give;
    return fmt::format("{} of {}", by_count ? format_count(part) : format_share(share), counted(whole, noun));
}

Asked asked_of(const Run& run, const Verdict& verdict, bool http) {
    Asked asked;
    for (const auto& [name, total] : verdict.load) {
        if (run.scenario.load.at(name).http.has_value() == http) asked.add(total);
    }
    return asked;
}

/// By the broken latency limit that most requests missed. Empty if none was broken.
std::string slowness(const Verdict& verdict) {
    std::string words;
    std::int64_t most = 0;
    for (const auto& check : verdict.checks) {
        const auto* slo = std::get_if<SloResult>(&check.exhibit);
        if (slo == nullptr || !slo->broken_latency) continue;
        const auto& total = std::ranges::find(verdict.load, slo->load, &LoadResult::name)->total;
        const auto slow = total.latency.count_above(*slo->broken_latency);
        if (slow <= most) continue;
        most = slow;
        words = fmt::format("{}{} took over {}", part_of(slow, total.latency.count(), "request"),
                            verdict.load.size() > 1 ? " of " + slo->load : "", format_duration(*slo->broken_latency));
    }
    return words;
}

/// The longest that a message waited, on the topics whose checks failed, or on any. Empty if none was seen.
std::string message_wait(const Run& run, const Verdict& verdict, bool only_failed) {
    std::optional<Duration> longest;
    bool known = true;
    for (const auto& check : verdict.checks) {
        const auto* shown = std::get_if<ConsumerLag>(&check.exhibit);
        if (shown == nullptr || (only_failed && check.status != Status::fail)) continue;
        for (const auto& lag : backlog_of(run.history, shown->group, shown->topic).lags) {
            longest = std::max(longest, {lag.age});
            known = known && lag.known;
        }
    }
    if (longest.value_or(0s) == 0s) return "";
    return fmt::format("messages waited {} {}", known ? "up to" : "at least", format_duration(*longest));
}

/// Where most requests failed. Empty if the load was no longer than that.
std::string worst_stretch(const Run& run) {
    const Duration start = timeline(run.history).from;
    std::map<std::int64_t, Asked> by_second;
    for (const auto& window : run.history.all<LoadWindow>()) {
        const auto load = run.scenario.load.find(window.load);
        if (load != run.scenario.load.end() && load->second.http)
            by_second[(window.start - start + 500ms) / 1s].add(window);
    }
    if (std::ssize(by_second) <= worst_stretch_seconds) return "";
    Asked worst;
    std::int64_t from = 0;
    const auto last_start = by_second.rbegin()->first - worst_stretch_seconds + 1;
    for (const auto& [second, asked] : by_second) {
        if (asked.failed == 0) continue;
        const auto first = std::min(second, last_start);
        Asked stretch;
        for (const auto& each :
             std::ranges::subrange(by_second.lower_bound(first), by_second.lower_bound(first + worst_stretch_seconds)))
            stretch = {stretch.requests + each.second.requests, stretch.failed + each.second.failed};
        if (stretch.failed > worst.failed) std::tie(worst, from) = std::pair(stretch, first);
    }
    return fmt::format("Most failed in the {} s from {}: {}.", worst_stretch_seconds, format_moment(from * 1s),
                       part_of(worst.failed, worst.requests, "request"));
}

}  // namespace

Headline headline(const Run& run, const Verdict& verdict) {
    const auto requests = asked_of(run, verdict, true);
    const auto messages = asked_of(run, verdict, false);
    const auto failures = part_of(requests.failed, requests.requests, "request") + " failed";
    const auto refusals = part_of(messages.failed, messages.requests, "message") + " failed to send";
    std::vector<std::string> harms{requests.failed > 0 ? failures : "", slowness(verdict),
                                   messages.failed > 0 ? refusals : "", message_wait(run, verdict, true)};
    std::erase(harms, "");
    const auto checks = tally(verdict);
    if (!harms.empty()) {
        const auto worst = requests.failed > 0 ? worst_stretch(run) : "";
        return {fmt::to_string(fmt::join(harms, "; ")), sentence(checks) + (worst.empty() ? "" : " " + worst)};
    }
    auto calm = requests.requests > 0 ? failures : message_wait(run, verdict, false);
    if (calm.empty() && messages.requests > 0) calm = refusals;
    // A forecast in doubt shows its calmest play, whose figures would only reassure.
    const bool is_guess = verdict.decision == Decision::inconclusive && forecast_in(run.history) != nullptr;
    if (calm.empty() || is_guess) return {checks, ""};
    return verdict.decision == Decision::go ? Headline{calm, sentence(checks)} : Headline{checks, sentence(calm)};
}

}  // namespace peakproof::report
