#include "kind-cluster/metrics/scaler_rules.hpp"

#include <algorithm>
#include <cmath>

namespace peakproof::metrics {

double reported_lag(const ScalerTrigger& trigger, const std::vector<kafka::PartitionLag>& partitions) {
    const auto& settings = *trigger.kafka;
    std::int64_t lag = 0;
    for (const auto& partition : partitions) {
        if (partition.committed) {
            lag += std::max<std::int64_t>(0, partition.end - *partition.committed);
        } else if (!settings.zero_without_commit) {
            lag += settings.from_earliest ? partition.end : 1;
        }
    }
    const auto count = static_cast<double>(partitions.size());
    const bool capped = !settings.allow_idle_consumers && std::floor(static_cast<double>(lag) / trigger.target) > count;
    return capped ? count * trigger.target : static_cast<double>(lag);
}

std::optional<std::int64_t> Activation::poll(const Scaler& scaler, bool active, std::int64_t replicas,
                                             Clock::time_point now) {
    if (active) last_active_ = now;
    if (active || !scaler.rests_at_zero)
        return replicas < scaler.least_active ? std::optional(scaler.least_active) : std::nullopt;
    const bool cooled = !last_active_ || now - *last_active_ >= scaler.cooldown;
    return cooled && replicas > 0 ? std::optional<std::int64_t>(0) : std::nullopt;
}

}  // namespace peakproof::metrics
