#include <algorithm>
#include <array>
#include <set>

#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::audit {
namespace {

/// A reason why KEDA makes no HPA for a ScaledObject.
struct Rejection {
    yaml::Location where;
    std::string cause;
    std::string fix;
};

std::optional<Rejection> rejection_of(const Metric& trigger) {
    const auto type = trigger.field["metricType"];
    if (yaml::is_true(trigger.field["useCachedMetrics"].text()) && (trigger.is_resource() || trigger.name == "cron"))
        return Rejection{trigger.field.where(), "a " + trigger.name + " trigger cannot use cached metrics",
                         "Remove useCachedMetrics."};
    if (!trigger.is_resource()) {
        if (type.text() != "Utilization") return {};
        return Rejection{type.where(), "only cpu and memory triggers take Utilization", "Use AverageValue or Value."};
    }
    if (const auto old = trigger.settings["type"]; old.given())
        return Rejection{
            old.where(), "KEDA 2.18 removed metadata.type from " + trigger.name + " triggers",
            "Remove it, and write metricType: " + (old.text() == "AverageValue" ? old.text() : "Utilization") +
                " beside the trigger's type."};
    if (!type.unknown() && !one_of(type.text(), {"Utilization", "AverageValue"}))
        return Rejection{type.where(),
                         "a " + trigger.name + " trigger needs a metricType of Utilization or AverageValue",
                         "Write metricType: Utilization beside the trigger's type."};
    if (trigger.settings["value"].absent())
        return Rejection{trigger.settings.where(), "its " + trigger.name + " trigger has no value",
                         "Set metadata.value."};
    return {};
}

std::optional<Rejection> rejection_of(const Autoscaler& scaler) {
    const auto spec = scaler.object->spec();
    if (scaler.metrics.empty() && !spec["triggers"].unknown())
        return Rejection{spec.where(), "it has no trigger", "Add one."};
    std::set<std::string> names;
    for (const auto& trigger : scaler.metrics) {
        if (auto rejection = rejection_of(trigger)) return rejection;
        if (const auto name = trigger.field["name"];
            name.given() && !name.unknown() && !names.insert(name.text()).second)
            return Rejection{name.where(), "two triggers are named " + name.text(), "Give each its own name."};
    }
    const auto idle = spec["idleReplicaCount"].count_or({});
    const auto least = spec["minReplicaCount"].count_or(0);
    // KEDA compares with the HPA's minimum, which is at least 1.
    if (idle && least && idle >= (spec["minReplicaCount"].given() ? larger(least, 1) : least))
        return Rejection{spec["idleReplicaCount"].where(), "idleReplicaCount is not below minReplicaCount",
                         "Raise minReplicaCount, or remove idleReplicaCount."};
    if (spec["fallback"].given() && !spec.at("advanced.scalingModifiers").given() && !spec["triggers"].unknown() &&
        std::ranges::all_of(scaler.metrics, &Metric::is_resource))
        return Rejection{spec["fallback"].where(), "fallback needs a trigger other than cpu and memory",
                         "Remove fallback."};
    return {};
}

void keda_rejects(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    if (scaler.object->kind != "ScaledObject" || scaler.workload == nullptr) return;
    if (const auto rejection = rejection_of(scaler))
        reporter.add_shared(
            scaler, rejection->where,
            {.before = "KEDA makes no HPA for ", .after = ": " + rejection->cause + ".", .fix = rejection->fix});
}

void stored_keys(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    if (scaler.object->kind != "ScaledObject") return;
    for (const auto& trigger : scaler.metrics) {
        for (const auto& setting : trigger.settings.items()) {
            const Name name(setting.key());
            const bool is_key = name.ends_with(
                {"password", "secret", "token", "apikey", "accesskey", "accountkey", "appkey", "credentials"});
            const bool is_stored = (is_key && !setting.unknown()) || holds_password(setting.text());
            if (setting.text().empty() || !is_stored) continue;
            reporter.add_shared(
                scaler, setting.where(),
                {.before = "A credential is written in the triggers of ",
                 .detail = setting.key(),
                 .after = ". Anyone who can read the object or the repository has it, and scaling stops on the day "
                          "that it is rotated.",
                 .fix = "Move it to a TriggerAuthentication, with pod identity where the provider has it."});
        }
    }
}

}  // namespace

std::span<const Rule> keda_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"keda-rejects", Severity::error, each_autoscaler<keda_rejects>, "KEDA would reject a ScaledObject."},
        {"stored-key", Severity::warning, each_autoscaler<stored_keys>, "A KEDA trigger holds a credential."},
    });
    return rules;
}

}  // namespace peakproof::audit
