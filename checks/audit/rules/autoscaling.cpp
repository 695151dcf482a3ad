#include <algorithm>
#include <array>
#include <cmath>

#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"
#include "support/quantity.hpp"

namespace peakproof::audit {
namespace {

// The HPA ignores a metric within 10% of its target.
constexpr double hpa_tolerance = 1.1;

void missing_target(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    const auto kind = scaler.target["kind"].text_or("Deployment");
    const bool could_be_read = is_placeholder(kind) || one_of(lower(kind), {"deployment", "statefulset", "rollout"});
    if (scaler.workload != nullptr || scaler.target["name"].unknown() || !could_be_read) return;
    reporter.add(
        scaler.object, nullptr, scaler.target.where(),
        fmt::format("The target of {}, {} {}, is not found in these manifests. Either it scales nothing, or its "
                    "{} pods are in no budget here.",
                    scaler.object->title(), kind, scaler.target["name"].text(), shown(scaler.max)),
        "Correct scaleTargetRef, audit the target's manifest together with this one, or give a reason in "
        "ignore.peakproof.dev/target-not-found.");
}

void cannot_scale(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    const auto refuse = [&](const yaml::Location& where, std::string_view cause, std::string fix) {
        reporter.add(scaler.object, scaler.workload, where,
                     fmt::format("{} cannot work: {}.", scaler.object->title(), cause), std::move(fix));
    };
    if (exceeds(scaler.min, scaler.max))
        refuse(scaler.max_where, "its minimum is above its maximum", "Correct the range.");
    if (scaler.target["kind"].text() == "DaemonSet")
        refuse(scaler.target.where(), "a DaemonSet has no replicas to set", "Scale a Deployment instead.");
    if (const auto policy = scaler.behavior.at("scaleUp.selectPolicy"); policy.text() == "Disabled")
        refuse(policy.where(), "scaling up is disabled", "Remove behavior.scaleUp.selectPolicy.");
    const auto annotations = scaler.object->root.at("metadata.annotations");
    if (annotations["autoscaling.keda.sh/paused-replicas"].given() ||
        annotations["autoscaling.keda.sh/paused"].text() == "true")
        refuse(annotations.where(), "it is paused", "Remove the annotation before the peak.");
    for (const auto& metric : scaler.metrics) {
        if (scaler.workload == nullptr || metric.container.empty() || is_placeholder(metric.container)) continue;
        const auto may_be_it = [&](const Container& one) { return one.name.empty() || one.name == metric.container; };
        if (std::ranges::none_of(scaler.workload->containers, may_be_it))
            refuse(metric.field.where(), "the pod has no container " + metric.container, "Name one of its containers.");
    }
}

std::vector<const Container*> containers_read_by(const Metric& metric, const Autoscaler& scaler, const Model& model) {
    std::vector<const Container*> read;
    const auto* workload = scaler.workload;
    // A LimitRange or the pod's own resources may supply what the containers leave out.
    if (workload == nullptr || !metric.is_resource() || metric.target_type != "Utilization" ||
        workload->pod["resources"].given() || model.inventory.has_any("LimitRange", scaler.object->name_space))
        return read;
    for (const auto& container : workload->containers) {
        if (!container.name.empty() && (metric.container.empty() || metric.container == container.name))
            read.push_back(&container);
    }
    return read;
}

void no_request(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    for (const auto& metric : scaler.metrics) {
        for (const auto* container : containers_read_by(metric, scaler, model)) {
            if (!container->resource("requests." + metric.name).empty()) continue;
            reporter.add(scaler.object, scaler.workload, container->where,
                         fmt::format("{0} scales on {1} as a share of the request, and container {2} requests no {1}. "
                                     "The metric fails (FailedGetResourceMetric), so it never adds a pod.",
                                     scaler.object->title(), metric.name, container->name),
                         fmt::format("Set resources.requests.{} on every container, sidecars included.", metric.name));
        }
    }
}

void unreachable_target(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    for (const auto& metric : scaler.metrics) {
        double limits = 0;
        double requests = 0;
        for (const auto* container : containers_read_by(metric, scaler, model)) {
            limits += parse_quantity(container->resource("limits." + metric.name)).value_or(HUGE_VAL);
            requests += parse_quantity(container->resource("requests." + metric.name)).value_or(0);
        }
        const auto target = parse_quantity(metric.target).value_or(0);
        if (requests == 0 || 100 * limits / requests > target * hpa_tolerance) continue;
        reporter.add(scaler.object, scaler.workload, metric.field.where(),
                     fmt::format("{} adds pods above {:.0f}% of the {} request ({}% and its tolerance), and the limit "
                                 "stops them at {:.0f}%.",
                                 scaler.object->title(), target * hpa_tolerance, metric.name, metric.target,
                                 100 * limits / requests),
                     "Lower the target, or raise the limit.");
    }
}

void zero_on_resource(const Autoscaler& scaler, const Model& /*model*/, Reporter& reporter) {
    if (scaler.min != 0 || scaler.metrics.empty() || !std::ranges::all_of(scaler.metrics, &Metric::is_resource)) return;
    reporter.add(scaler.object, scaler.workload, scaler.object->spec().where(),
                 fmt::format("{} has a minimum of 0 and only {} to go by. With no pod there is nothing to measure, so "
                             "nothing could bring the first one back.",
                             scaler.object->title(), scaler.metrics.front().name),
                 "Set a minimum of 1, or add a metric that does not come from the pods, such as a queue's length.");
}

void two_autoscalers(const Workload& workload, Reporter& reporter) {
    if (workload.autoscalers.size() < 2) return;
    const auto* second = workload.autoscalers[1]->object;
    reporter.add(second, &workload, second->root.where(),
                 fmt::format("{} and {} both scale {}. Two HPAs that share pods stop with AmbiguousSelector.",
                             workload.autoscalers[0]->object->title(), second->title(), workload.name()),
                 "Keep one, and give it all the metrics: it follows whichever asks for most pods.");
}

void replicas_beside_autoscaler(const Workload& workload, Reporter& reporter) {
    // The API server fills in replicas, so on a live object they say nothing of its manifest.
    if (workload.autoscalers.empty() || workload.is("Application") || workload.object->root.at("metadata.uid").given())
        return;
    const auto replicas = workload.object->spec()["replicas"];
    if (!replicas.given() || replicas.unknown()) return;
    reporter.add(
        workload, replicas.where(),
        fmt::format("{} sets replicas beside {}. Applying the manifest at a peak cuts it to {} from as many as {}.",
                    workload.name(), workload.autoscalers[0]->object->title(), replicas.text(),
                    shown(workload.max_replicas.value)),
        "Leave replicas out of the manifest.");
}

void vertical_autoscalers(const Subject& subject, Reporter& reporter) {
    for (const auto* vertical : subject.model.inventory.of_kind("VerticalPodAutoscaler")) {
        const auto* workload = subject.model.referred_to(vertical->spec()["targetRef"], vertical->name_space);
        if (workload == nullptr || workload->autoscalers.empty() ||
            vertical->spec().at("updatePolicy.updateMode").text() == "Off")
            continue;
        const auto policies = vertical->spec().at("resourcePolicy.containerPolicies").items();
        const auto controlled = policies.empty() ? Field() : policies.front()["controlledResources"];
        for (const auto& metric : workload->autoscalers[0]->metrics) {
            if (!metric.is_resource() || metric.target_type != "Utilization") continue;
            if (controlled.given() && !std::ranges::contains(controlled.items(), metric.name, &Field::text)) continue;
            reporter.add(vertical, workload, vertical->root.where(),
                         fmt::format("{} moves the {} request that {} measures against, so each undoes the other.",
                                     vertical->title(), metric.name, workload->autoscalers[0]->object->title()),
                         "Set updateMode: \"Off\", or leave that resource out of controlledResources.");
        }
    }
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
            reporter.add(
                scaler.object, scaler.workload, setting.where(),
                fmt::format("{} holds a credential in {}. Anyone who can read the object or the repository has "
                            "it, and scaling stops on the day that it is rotated.",
                            scaler.object->title(), setting.key()),
                "Move it to a TriggerAuthentication, with pod identity where the provider has it.");
        }
    }
}

}  // namespace

std::span<const Rule> autoscaling_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"target-not-found", Severity::warning, each_autoscaler<missing_target>,
         "An autoscaler's target is not among the manifests.", Standing::doubt},
        {"cannot-scale", Severity::error, each_autoscaler<cannot_scale>,
         "An autoscaler's own settings rule out scaling."},
        {"no-request", Severity::error, each_autoscaler<no_request>,
         "A container lacks the request that its autoscaler measures against."},
        {"unreachable-target", Severity::error, each_autoscaler<unreachable_target>,
         "Limits keep utilisation below the point at which the autoscaler acts."},
        {"zero-on-resource", Severity::error, each_autoscaler<zero_on_resource>,
         "The minimum is zero, and the only metrics are CPU or memory."},
        {"two-autoscalers", Severity::error, each_workload<two_autoscalers>, "Two autoscalers share a workload."},
        {"replicas-beside-autoscaler", Severity::warning, each_workload<replicas_beside_autoscaler>,
         "Applying the manifest resets what the autoscaler chose."},
        {"vertical-autoscaler", Severity::warning, vertical_autoscalers,
         "A vertical autoscaler moves the request that the horizontal one measures against."},
        {"stored-key", Severity::warning, each_autoscaler<stored_keys>, "A KEDA trigger holds a credential."},
    });
    return rules;
}

}  // namespace peakproof::audit
