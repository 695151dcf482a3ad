#include "checks/audit/consumers.hpp"

#include "manifests/names.hpp"

namespace peakproof::audit {
namespace {

std::string only_value(const Workload& workload, Words endings) {
    std::string found;
    for (const auto& container : workload.containers) {
        for (const auto& [name, variable] : container.env) {
            if (!Name(name).ends_with(endings) || !variable.value || variable.is_secret()) continue;
            if (!found.empty() && found != *variable.value) return {};
            found = *variable.value;
        }
    }
    return is_placeholder(found) ? "" : found;
}

}  // namespace

std::optional<Consumer> consumer_in(const Workload& workload) {
    const auto brokers = only_value(workload, {"kafkabrokers", "bootstrapservers"});
    for (const auto* scaler : workload.autoscalers) {
        for (const auto& metric : scaler->metrics) {
            if (metric.topic.empty() || is_placeholder(metric.topic)) continue;
            return Consumer{metric.group, metric.topic, metric.settings["bootstrapServers"].text_or(brokers), &metric};
        }
    }
    Consumer consumer{only_value(workload, {"kafkagroup", "kafkagroupid", "consumergroup", "consumergroupid"}),
                      only_value(workload, {"topic"}), brokers};
    return consumer.group.empty() || consumer.topic.empty() ? std::nullopt : std::optional(consumer);
}

}  // namespace peakproof::audit
