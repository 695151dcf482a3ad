#include "forecast/replay.hpp"

#include <algorithm>
#include <cmath>

namespace peakproof::forecast {

const MeasuredSecond& second_like(std::span<const MeasuredSecond> calm, double use, Random& random) {
    // Enough that one slow second of the run does not become all of the forecast.
    constexpr std::ptrdiff_t fewest_to_choose_from = 8;
    constexpr double about_as_busy = 0.05;
    auto first = std::ranges::lower_bound(calm, use - about_as_busy, {}, &MeasuredSecond::use);
    auto last = std::ranges::upper_bound(calm, use + about_as_busy, {}, &MeasuredSecond::use);
    while (last - first < std::min(fewest_to_choose_from, std::ssize(calm))) {
        if (first == calm.begin() || (last != calm.end() && last->use - use < use - std::prev(first)->use)) {
            ++last;
        } else {
            --first;
        }
    }
    return first[static_cast<std::ptrdiff_t>(random.below(static_cast<std::uint64_t>(last - first)))];
}

std::vector<LoadWindow> windows_like(const MeasuredSecond& measured, std::int64_t count, const Queueing& queueing) {
    const auto part = [](std::int64_t whole, double share) { return std::llround(static_cast<double>(whole) * share); };
    std::vector<LoadWindow> windows;
    double share_so_far = 0;
    for (const auto& tagged : measured.tags) {
        const auto before = part(count, share_so_far);
        share_so_far += tagged.share;
        auto& window = windows.emplace_back(LoadWindow{.tag = tagged.tag});
        window.sent = window.scheduled = part(count, share_so_far) - before;
        const auto lost = part(window.scheduled, queueing.lost);
        const auto answered = window.scheduled - lost;
        const auto fail = [&](const std::string& kind, std::int64_t requests) {
            requests = std::min(requests, window.scheduled - window.failed);
            if (requests > 0) window.errors[kind] += requests;
            window.failed += requests;
        };
        fail(queueing.sheds ? "status_503" : "timeout", lost);
        for (const auto& [kind, share] : tagged.errors) fail(kind, part(answered, share));
        window.shed = std::min<std::int64_t>(window.failed, part(answered, tagged.shed) + (queueing.sheds ? lost : 0));
        window.completed = window.ok = window.scheduled - window.failed;
        std::int64_t recorded = 0;
        for (const auto& [share, time] : tagged.latency) {
            const auto so_far = part(answered, share);
            if (so_far > recorded)
                window.latency.record(time + queueing.wait, so_far - std::exchange(recorded, so_far));
        }
        if (lost > 0) window.latency.record(queueing.sheds ? 1ms : queueing.timeout, lost);
    }
    return windows;
}

}  // namespace peakproof::forecast
