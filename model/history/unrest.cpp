#include "model/history/unrest.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace peakproof {
namespace {

constexpr Duration oldest_message_at_rest = 10s;  ///< Twice the usual interval between automatic commits.

}  // namespace

std::vector<std::string> unrest_in(const Latest& latest, bool on_lab) {
    std::vector<std::string> unrest;
    for (const auto& [name, state] : latest.workloads) {
        if (state.rolling) {
            unrest.push_back(name + " was rolling out");
        } else if (state.ready < state.desired) {
            unrest.push_back(fmt::format("{} had {} of {} pods Ready", name, state.ready, state.desired));
        }
    }
    for (const auto& [name, state] : latest.autoscalers) {
        const auto replicas = std::max(state.current, state.desired);
        // Someone's own cluster may have traffic of its own, which keeps it above the minimum.
        if (replicas <= std::max<std::int64_t>(state.baseline(), 1) || (!on_lab && replicas < state.max)) continue;
        unrest.push_back(fmt::format("{} was at {} replicas, above its minimum of {}", name, replicas, state.min));
    }
    for (const auto& sample : std::views::values(latest.lags)) {
        const auto behind = [](const kafka::PartitionLag& partition) {
            return partition.committed && partition.oldest_age > oldest_message_at_rest;
        };
        if (std::ranges::any_of(sample.partitions, behind))
            unrest.push_back(fmt::format("{} had a backlog on {}", sample.group, sample.topic));
    }
    return unrest;
}

}  // namespace peakproof
