#include "checks/warm_up.hpp"

#include <ranges>

#include <fmt/format.h>

#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::size_t peak_stretch = 10;     ///< In seconds: enough for random arrivals to even out.
constexpr double least_share_of_peak = 0.8;  ///< What is left of their unevenness at ten requests a second.

/// Requests a second, in the busiest stretch.
double busiest_rate(std::span<const LoadSecond> seconds) {
    const auto length = std::min(peak_stretch, seconds.size());
    std::int64_t most = 0;
    for (std::size_t from = 0; from + length <= seconds.size(); ++from)
        most = std::max(most, sum_of(seconds.subspan(from, length), &LoadWindow::scheduled));
    return ratio(most, static_cast<std::int64_t>(length)).value_or(0);
}

}  // namespace

void WarmUp::describe(Fields& fields) {
    fields.optional("warm_up", length_, "How much of the start of the load to leave out, in whole seconds.");
    fields.demand(length_ % 1s == 0s, "warm_up", "must be a whole number of seconds");
}

WarmUp::Parts WarmUp::split(Evidence& evidence, const std::string& load, std::span<const LoadSecond> seconds) const {
    if (length_ == 0s) return {{}, seconds};
    const Duration ends = evidence.load(load).value().front().start + length_;
    // Agents' seconds begin a little apart.
    const auto first = std::ranges::lower_bound(seconds, ends - 500ms, {}, &LoadSecond::start);
    return {{seconds.begin(), first}, {first, seconds.end()}, ends};
}

std::optional<Doubt> WarmUp::doubt(const Evidence& evidence, const Parts& parts, Duration window) const {
    if (length_ == 0s) return std::nullopt;
    const auto hides_load = [&](const std::string& what) {
        return Doubt{"warm_up_hides_load", fmt::format("the warm-up of {} {}.", format_duration(length_), what),
                     "Shorten warm_up, or hold the peak for longer after it."};
    };
    if (parts.judged.empty()) return hides_load("took all of the load");
    const Duration left = parts.judged.back().span().to - parts.judged.front().start;
    if (std::chrono::round<std::chrono::seconds>(left) < std::max(length_, window))
        return hides_load(fmt::format("left only {} of load to judge", format_duration(left)));
    if (busiest_rate(parts.judged) < least_share_of_peak * busiest_rate(parts.left_out))
        return hides_load("took the busiest part of the load");
    for (const auto& entry : evidence.scenario().faults) {
        const auto fault = evidence.fault(entry.name);
        if (!fault || fault->from >= parts.ends) continue;
        return Doubt{.cause = "warm_up_hides_fault",
                     .summary = fmt::format("{} began at {}, within the warm-up of {}.", entry.name,
                                            evidence.moment(fault->from), format_duration(length_)),
                     .remedy = "Begin the fault later, or shorten warm_up.",
                     .when = *fault};
    }
    return std::nullopt;
}

std::vector<NotShown> WarmUp::not_shown(const Parts& parts) const {
    if (length_ == 0s) return {};
    auto words =
        fmt::format("whether the limits hold in the first {}, which warm_up leaves out", format_duration(length_));
    if (const auto total = merged(parts.left_out); total.scheduled > 0) {
        words += fmt::format("; {} of its {} failed, and p99 was {}", format_count(total.failed),
                             counted(total.scheduled, "request"), format_duration(total.latency.percentile(99)));
    }
    return {{"warm_up", words}};
}

}  // namespace peakproof
