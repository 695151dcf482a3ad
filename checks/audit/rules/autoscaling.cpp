#include <algorithm>
#include <array>
#include <cmath>

#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"
#include "model/scenario/hpa_tolerance.hpp"
#include "support/quantity.hpp"

namespace peakproof::audit {
namespace {

// Such as the StatefulSet that an autoscaler takes for a Deployment.
const Object* namesake_of_target(const Autoscaler& scaler, const Model& model) {
    const auto wanted = scaler.target["kind"].text_or("Deployment");
    if (scaler.workload != nullptr || !one_of(wanted, {"Deployment", "StatefulSet", "Rollout", "ReplicaSet"}))
        return nullptr;
    for (const auto* kind : {"Deployment", "StatefulSet", "Rollout", "DaemonSet"}) {
        if (const auto* object = model.inventory.find(kind, scaler.object->name_space, scaler.target["name"].text()))
            return object;
    }
    return nullptr;
}

void missing_target(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    const auto kind = scaler.target["kind"].text_or("Deployment");
    const bool could_be_read = is_placeholder(kind) || one_of(lower(kind), {"deployment", "statefulset", "rollout"});
    if (scaler.workload != nullptr || scaler.target["name"].unknown() || !could_be_read ||
        namesake_of_target(scaler, model) != nullptr)
        return;
    reporter.add_shared(
        scaler, scaler.target.where(),
        {.before = "The target is not among these manifests for ",
         .detail = fmt::format("{} {}, up to {} pods", kind, scaler.target["name"].text(), shown(scaler.max)),
         .after = ". Either it scales nothing, or those pods are in no budget here.",
         .fix = "Correct scaleTargetRef, audit the target's manifest together with this one, or give a reason in "
                "ignore.peakproof.dev/target-not-found."});
}

// The controller looks a kind up by its API group, whatever the version.
bool names_another_group(const Autoscaler& scaler) {
    if (scaler.workload == nullptr || scaler.workload->is("Application")) return false;
    const auto stated = scaler.target["apiVersion"].text_or(scaler.object->kind == "ScaledObject" ? "apps/v1" : "");
    const auto& own = scaler.workload->object->root["apiVersion"].text();
    const auto group = [](const std::string& api_version) { return api_version.substr(0, api_version.find('/') + 1); };
    return !stated.empty() && !own.starts_with("extensions/") && !is_placeholder(stated + own) &&
           group(stated) != group(own);
}

bool is_paused(const Autoscaler& scaler) {
    const auto annotations = scaler.object->root.at("metadata.annotations");
    const auto is_on = [&](const char* key) { return one_of(lower(annotations[key].text()), {"true", "t", "1"}); };
    return scaler.object->kind == "ScaledObject" &&
           (annotations["autoscaling.keda.sh/paused-replicas"].given() || is_on("autoscaling.keda.sh/paused") ||
            is_on("autoscaling.keda.sh/paused-scale-out"));
}

void cannot_scale(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    const auto refuse = [&](const yaml::Location& where, std::string_view cause, std::string fix) {
        reporter.add_shared(
            scaler, where,
            {.before = "No pod will be added by ", .after = fmt::format(": {}.", cause), .fix = std::move(fix)});
    };
    if (exceeds(scaler.min, scaler.max))
        refuse(scaler.max_where, "the minimum is above the maximum", "Correct the range.");
    if (scaler.target["kind"].text() == "DaemonSet")
        refuse(scaler.target.where(), "a DaemonSet has no replicas to set", "Scale a Deployment instead.");
    if (const auto* namesake = namesake_of_target(scaler, model))
        refuse(scaler.target.where(),
               fmt::format("scaleTargetRef names a {}, and the workload of that name is a {}",
                           scaler.target["kind"].text_or("Deployment"), namesake->kind),
               fmt::format("Write kind: {} in scaleTargetRef.", namesake->kind));
    if (names_another_group(scaler))
        refuse(
            scaler.target.where(), "the target's kind is not in the API group that scaleTargetRef names",
            fmt::format("Write apiVersion: {} in scaleTargetRef.", scaler.workload->object->root["apiVersion"].text()));
    if (const auto policy = scaler.behavior.at("scaleUp.selectPolicy"); policy.text() == "Disabled")
        refuse(policy.where(), "scaling up is disabled", "Remove behavior.scaleUp.selectPolicy.");
    if (is_paused(scaler))
        refuse(scaler.object->root.at("metadata.annotations").where(), "an annotation has paused it",
               "Remove the annotation before the peak.");
    if (scaler.workload == nullptr) return;
    if (const auto replicas = scaler.workload->object->spec()["replicas"];
        scaler.object->kind == "HorizontalPodAutoscaler" && scaler.min > 0 && replicas.text() == "0")
        refuse(replicas.where(), "an HPA leaves a workload with 0 replicas alone",
               "Leave replicas out of the manifest, or scale the workload that has the pods.");
    for (const auto& metric : scaler.metrics) {
        if (metric.container.empty() || is_placeholder(metric.container)) continue;
        const auto may_be_it = [&](const Container& one) { return one.name.empty() || one.name == metric.container; };
        if (std::ranges::none_of(scaler.workload->containers, may_be_it))
            refuse(metric.field.where(), "the pod has no container " + metric.container, "Name one of its containers.");
    }
}

std::vector<const Container*> containers_read_by(const Metric& metric, const Workload* workload, const Model& model) {
    std::vector<const Container*> read;
    // A LimitRange or the pod's own resources may supply what the containers leave out.
    if (workload == nullptr || !metric.is_resource() || metric.target_type != "Utilization" ||
        workload->pod["resources"].given() || model.inventory.has_any("LimitRange", workload->object->name_space))
        return read;
    for (const auto& container : workload->containers) {
        if (!container.name.empty() && (metric.container.empty() || metric.container == container.name))
            read.push_back(&container);
    }
    return read;
}

/// The annotation that gives an injected sidecar its request, if the pod asks for the sidecar and lacks that.
/// `prefix` is followed by "cpu-request" and its like.
std::string missing_sidecar_request(const Metric& metric, const Autoscaler& scaler, const Model& model,
                                    const char* asks, const std::string& prefix) {
    if (!metric.container.empty() || containers_read_by(metric, scaler.workload, model).empty()) return {};
    const auto annotations = scaler.workload->object->spec().at("template.metadata.annotations");
    const auto request = prefix + metric.name + "-request";
    const bool is_injected = one_of(lower(annotations[asks].text()), {"true", "enabled", "ingress"});
    return is_injected && annotations[request].absent() && annotations[prefix + metric.name + "-limit"].absent()
               ? request
               : "";
}

void no_request(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    const auto report = [&](const yaml::Location& where, std::string detail, std::string fix) {
        reporter.add_shared(scaler, where,
                            {.before = "Utilisation is a share of the request, and a container has none for ",
                             .detail = std::move(detail),
                             .after = ". The metric fails (FailedGetResourceMetric), so it never adds a pod.",
                             .fix = std::move(fix)});
    };
    if (scaler.workload == nullptr) return;
    auto measured = scaler.workload->also_selects;
    // A Job's pods come and go, which selector-overlap covers.
    std::erase_if(measured, [](const Workload* other) { return other->is("Job") || other->is("CronJob"); });
    measured.insert(measured.begin(), scaler.workload);
    for (const auto& metric : scaler.metrics) {
        for (const auto* workload : measured) {
            for (const auto* container : containers_read_by(metric, workload, model)) {
                if (!container->resource("requests." + metric.name).empty()) continue;
                const bool is_own = workload == scaler.workload;
                report(container->where,
                       fmt::format("{} of {}{}", metric.name, container->name,
                                   is_own ? ""
                                          : " in " + workload->object->title() +
                                                ", whose pods its target's selector matches too"),
                       is_own ? "Set resources.requests on every container, sidecars included."
                              : "Make the target's selector match its own pods alone.");
            }
        }
        if (const auto key = missing_sidecar_request(metric, scaler, model, "dapr.io/enabled", "dapr.io/sidecar-");
            !key.empty())
            report(scaler.workload->pod.where(), metric.name + " of the daprd sidecar that Dapr injects",
                   "Annotate the pod template with " + key + ".");
    }
}

// Istio and Vault give theirs a request. Linkerd does so only if it was installed with one.
void injected_sidecar(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    for (const auto& metric : scaler.metrics) {
        const auto key =
            missing_sidecar_request(metric, scaler, model, "linkerd.io/inject", "config.linkerd.io/proxy-");
        if (key.empty()) continue;
        reporter.add_shared(scaler, scaler.workload->pod.where(),
                            {.before = "Linkerd's proxy has no request unless Linkerd was installed with one, and that "
                                       "would fail the metric of ",
                             .fix = "Annotate the pod template with " + key + ", or use a ContainerResource metric."});
    }
}

void unreachable_target(const Autoscaler& scaler, const Model& model, Reporter& reporter) {
    for (const auto& metric : scaler.metrics) {
        double limits = 0;
        double requests = 0;
        for (const auto* container : containers_read_by(metric, scaler.workload, model)) {
            limits += parse_quantity(container->resource("limits." + metric.name)).value_or(HUGE_VAL);
            requests += parse_quantity(container->resource("requests." + metric.name)).value_or(0);
        }
        const auto target = parse_quantity(metric.target).value_or(0);
        if (requests == 0 || 100 * limits / requests > target * (1 + hpa_tolerance)) continue;
        reporter.add(scaler.object, scaler.workload, metric.field.where(),
                     fmt::format("{} adds pods above {:.0f}% of the {} request ({}% and its tolerance), and the limit "
                                 "stops them at {:.0f}%.",
                                 scaler.object->title(), target * (1 + hpa_tolerance), metric.name, metric.target,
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
    for (const auto* other : workload.also_selects) {
        if (other->autoscalers.empty()) continue;
        reporter.add_shared(workload, workload.object->spec()["selector"].where(),
                            {.before = "Two HPAs that share pods stop with AmbiguousSelector, and another autoscaled "
                                       "workload's pods match the selector of ",
                             .detail = other->object->title(),
                             .fix = "Give each workload a selector that matches its own pods alone."});
        break;
    }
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
    if (!replicas.given() || replicas.unknown() || replicas.count_or({}) == workload.max_replicas.value) return;
    reporter.add_shared(
        workload, replicas.where(),
        {.before = "Applying the manifest at a peak undoes the autoscaler's work, as it sets the replicas of ",
         .detail = fmt::format("to {}, from as many as {}", replicas.text(), shown(workload.max_replicas.value)),
         .fix = "Leave replicas out of the manifest."});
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
        {"injected-sidecar", Severity::warning, each_autoscaler<injected_sidecar>,
         "An injected sidecar may lack the request that the autoscaler measures against."},
    });
    return rules;
}

}  // namespace peakproof::audit
