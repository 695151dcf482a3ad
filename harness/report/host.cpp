#include "harness/report/host.hpp"

#include <fmt/format.h>

#include "checks/evidence/load.hpp"

namespace peakproof::report {

bool HostLoad::worth_a_warning() const {
    // Starting a few pods fills any small machine for a moment.
    constexpr double least_share = 0.2;
    constexpr std::int64_t fewest_seconds = 10;  // http_slo's default window.
    return saturated >= least_share || saturated_on_end >= fewest_seconds;
}

std::optional<HostLoad> host_load(const History& history) {
    const Span loaded = load_span(history).value_or(timeline(history));
    std::int64_t samples = 0;
    std::int64_t full = 0;
    std::int64_t in_a_row = 0;
    std::int64_t most_in_a_row = 0;
    Duration stall{};
    for (const auto& sample : history.all<HostSample>()) {
        if (!timeline(history).contains(sample.at)) continue;
        stall = std::max(stall, sample.longest_stall);
        if (!loaded.contains(sample.at)) continue;
        ++samples;
        in_a_row = sample.cpu_busy >= saturation ? in_a_row + 1 : 0;
        full += in_a_row > 0 ? 1 : 0;
        most_in_a_row = std::max(most_in_a_row, in_a_row);
    }
    if (samples == 0) return std::nullopt;
    return HostLoad{ratio(full, samples).value(), stall, most_in_a_row};
}

std::string host_warning(const History& history) {
    const auto host = host_load(history);
    if (!host || !host->worth_a_warning()) return "";
    return fmt::format("{} had no CPU to spare for {} of the time under load, so {}.",
                       on_lab(history) ? "The lab's machine" : "The node that sent the load",
                       format_share(host->saturated),
                       on_lab(history) ? "pods may have slowed each other" : "latencies may read too high");
}

}  // namespace peakproof::report
