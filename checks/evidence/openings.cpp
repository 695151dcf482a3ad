#include "checks/evidence/openings.hpp"

#include <cmath>

namespace peakproof::inline facts {
namespace {

constexpr Duration clock_slack = 250ms;       ///< Between an agent's clock and the CLI's, and one sample's interval.
constexpr Duration promptly = 2s;             ///< kube-proxy alone may take a second to send a new pod anything.
constexpr Duration opening_length = 5s;       ///< Failures that begin later than this are not a start-up's.
constexpr Duration just_before = 3s;          ///< Long enough for a share, and too short for much to have changed.
constexpr double fewest_peer_answers = 5;     ///< Fewer give no share worth comparing with.
constexpr double whole_load_failing = 0.9;    ///< More than new pods alone could fail, beside others that serve.
constexpr double odds_against_chance = 1000;  ///< A rollout of a hundred sound pods then seldom blames one.

// Samples go out before Ready, when failing is right. The load reaches only a pod that is truly Ready,
// even if the watch has yet to say so.
Duration judged_from(const Pod& pod, bool sampled) {
    return sampled ? *pod.ready + clock_slack : *pod.ready - promptly;
}

std::optional<Duration> first_request(const Pod& pod, bool sampled) {
    const Duration from = judged_from(pod, sampled);
    std::optional<Duration> first;
    for (const auto* record : pod.traffic) {
        if (record->sampled != sampled) continue;
        for (const auto& [begin, end] :
             {std::pair(record->first_ok, record->last_ok), std::pair(record->first_failure, record->last_failure)}) {
            if (begin && end >= from) first = std::min(first.value_or(Duration::max()), std::max(*begin, from));
        }
    }
    return first;
}

// The end of the unbroken run of failures that began with the pod's first requests.
std::optional<Duration> failing_until(const Pod& pod, bool sampled, Duration first) {
    const Duration from = judged_from(pod, sampled);
    std::optional<Duration> until;
    for (const auto* record : pod.traffic) {
        if (record->sampled != sampled || !record->first_failure || record->last_failure < from) continue;
        const bool served_when_ready = record->first_failure < from && record->first_ok && record->first_ok <= from;
        const bool recovered = until && pod.answers({*until, *record->first_failure}, sampled).ok > 0 &&
                               *record->first_failure > *until + promptly;
        if (recovered || (!until && *record->first_failure > first + opening_length)) break;
        if (!served_when_ready) until = std::max(until, record->last_failure);
    }
    return until;
}

double failure_share(std::span<const LoadSecond> load, Span span) {
    const auto seconds = seconds_within(load, span);
    return ratio(sum_of(seconds, &LoadWindow::failed), sum_of(seconds, &LoadWindow::scheduled)).value_or(0);
}

// What pods that were already serving suffered at the time. With none to ask, what the load suffered just before:
// at the time itself, its failures may be this very pod's.
double usual_failure_share(Span span, bool sampled, std::span<const Pod* const> peers,
                           std::span<const LoadSecond> load) {
    Answers usual;
    for (const auto* peer : peers) {
        const auto served = peer->first_ok();
        if (!served || *served >= span.from || (peer->terminating && *peer->terminating < span.from)) continue;
        const auto answers = peer->answers(span, sampled);
        usual.ok += answers.ok;
        usual.failed += answers.failed;
    }
    if (usual.total() >= fewest_peer_answers) return usual.failed / usual.total();
    const double during = failure_share(load, span);
    const bool others_served = std::ranges::any_of(peers, [&](const Pod* peer) {
        return peer->ready && *peer->ready + opening_length < span.from &&
               peer->terminating.value_or(Duration::max()) > span.to;
    });
    if (during >= whole_load_failing && others_served) return during;
    return std::min(during, failure_share(load, {span.from - 1s - just_before, span.from - 1s}));
}

// Whether a pod that failed at the usual share would do this badly less than once in a thousand, by Chernoff's bound.
bool stands_out(Answers answers, double usual) {
    usual = std::clamp(usual, 0.01, 0.99);
    const double share = answers.failed / answers.total();
    if (answers.failed < 1.5 || share < std::min(2 * usual, (1 + usual) / 2)) return false;
    double surprise = answers.failed * std::log(share / usual);
    if (answers.ok > 0) surprise += answers.ok * std::log((1 - share) / (1 - usual));
    return surprise > std::log(odds_against_chance);
}

}  // namespace

Opening opening_of(const Pod& pod, bool sampled, std::span<const Pod* const> peers, std::span<const LoadSecond> load) {
    Opening opening{&pod};
    const auto first = first_request(pod, sampled);
    if (!first) return opening;
    if (*first <= *pod.ready + promptly) opening.kind = Opening::Kind::served;
    const auto until = failing_until(pod, sampled, *first);
    if (!until) return opening;
    const Span span{*first, *until};
    const auto answers = pod.answers(span, sampled);
    opening.failing = {std::min(*pod.ready, *first), *until};
    opening.failures = answers.failed;
    if (stands_out(answers, usual_failure_share(span, sampled, peers, load))) {
        opening.kind = Opening::Kind::failed;
    } else if (stands_out(answers, 0)) {
        opening.kind = Opening::Kind::shared;
    } else if (answers.ok == 0) {
        opening.kind = Opening::Kind::untested;
    }
    return opening;
}

}  // namespace peakproof::inline facts
