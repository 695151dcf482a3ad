#include "harness/conductor/series_usage.hpp"

#include <algorithm>
#include <cmath>

namespace peakproof {
namespace {

// A sample is as old as cAdvisor's last look and Prometheus's last scrape. Beyond this, it is the clocks that differ.
constexpr double oldest_sample_seconds = 120;

std::optional<std::int64_t> as_whole(std::optional<double> figure) {
    return figure.transform([](double value) { return static_cast<std::int64_t>(value); });
}

std::optional<std::int64_t> rise_of(std::optional<double> now, std::optional<double> before) {
    return before && now >= before ? as_whole(*now - *before) : std::nullopt;
}

}  // namespace

std::map<Duration, ContainerUsage> SeriesUsage::advance(const std::vector<ContainerSeries>& seen,
                                                        const std::map<std::string, ContainerStarted>& containers,
                                                        double unix_now) {
    std::erase_if(last_, [&](const auto& known) { return !containers.contains(known.first); });
    std::map<std::pair<std::string_view, std::string_view>, std::string> ids;
    for (const auto& [id, container] : containers) ids[{container.pod, container.name}] = id;
    const auto id_of = [&](const ContainerSeries& series) -> std::string {
        if (series.container.empty()) {
            const std::string whole(runtime_id_in(series.cgroup));
            const auto next = containers.upper_bound(whole);
            return next != containers.begin() && whole.starts_with(std::prev(next)->first) ? std::prev(next)->first
                                                                                           : "";
        }
        const auto named = ids.find({series.pod, series.container});
        // The series of a life that has ended stay for some minutes.
        return named != ids.end() && (series.cgroup.empty() || series.cgroup.contains(named->second)) ? named->second
                                                                                                      : "";
    };

    std::map<Duration, ContainerUsage> by_age;
    for (const auto& now : seen) {
        const auto id = id_of(now);
        if (id.empty() || !now.sampled_at || !now.cpu_seconds || !now.working_set) continue;
        auto& last = last_[id];
        if (now.sampled_at <= last.sampled_at) continue;
        const auto before = std::exchange(last, now);
        if (!before.sampled_at || now.cpu_seconds < before.cpu_seconds) continue;

        // cAdvisor learns of a kill from the kernel's log, and says zero where it cannot read that.
        const auto kills = rise_of(now.oom_events, before.oom_events);
        const double age = std::clamp(unix_now - *now.sampled_at, 0.0, oldest_sample_seconds);
        by_age[from_seconds(std::round(age))].readings.push_back(
            {.id = id,
             .over = from_seconds(*now.sampled_at - *before.sampled_at),
             .cpu = from_seconds(*now.cpu_seconds - *before.cpu_seconds),
             .periods = rise_of(now.periods, before.periods),
             .throttled = rise_of(now.throttled, before.throttled),
             .working_set = *as_whole(now.working_set),
             .anonymous = as_whole(now.anonymous),
             .oom_kills = kills > 0 ? kills : std::nullopt});
    }
    return by_age;
}

}  // namespace peakproof
