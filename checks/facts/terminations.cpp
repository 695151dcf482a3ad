#include "checks/facts/terminations.hpp"

#include <cmath>

namespace peakproof::inline facts {

bool Terminations::lossy(std::int64_t allowed) const {
    const double expected = usual_share * static_cast<double>(requests);
    return static_cast<double>(failed - allowed) > expected + 4 * std::sqrt(expected);
}

CheckResult Terminations::failure(std::string summary) const {
    return {.status = Status::fail,
            .cause = "errors_while_draining",
            .summary = std::move(summary),
            .fix = "Add a preStop sleep of a few seconds, and finish open requests after SIGTERM.",
            .when = Span{pods.front().span.from, pods.back().span.to},
            .condition = "pods left without draining"};
}

Terminations terminations_of(const std::vector<const Pod*>& pods, std::span<const LoadSecond> load) {
    // A request that was under way is counted in the second in which it was due.
    const auto under_way = std::clamp<Duration>(merged(load).latency.percentile(90), 1s, 30s);
    Terminations found;
    for (const auto* pod : pods) {
        if (!pod->terminating || !pod->ready || pod->killed ||
            seconds_within(load, {*pod->terminating, *pod->terminating + 1s}).empty())
            continue;
        found.pods.push_back(
            {pod, Span{*pod->terminating, pod->gone.value_or(load.back().span().to)}.widened(under_way, 1s)});
    }
    std::ranges::sort(found.pods, std::ranges::greater(), [](const auto& leaving) { return leaving.span.from; });
    std::int64_t other_requests = 0;
    std::int64_t other_failures = 0;
    for (const auto& second : load) {
        const auto failed = second.sum(&LoadWindow::failed) - second.unsent() - second.errors("interrupted");
        const auto leaving =
            std::ranges::find_if(found.pods, [&](const auto& each) { return each.span.overlaps(second.span()); });
        const bool usual = leaving == found.pods.end();
        (usual ? other_requests : found.requests) += second.sum(&LoadWindow::sent);
        (usual ? other_failures : found.failed) += failed;
        if (usual) continue;
        leaving->failed += failed;
        for (const auto* window : second.windows) {
            for (const auto& [name, count] : window->errors) found.errors[name] += count;
        }
    }
    std::ranges::reverse(found.pods);
    found.usual_share = ratio(other_failures, other_requests);
    return found;
}

}  // namespace peakproof::inline facts
