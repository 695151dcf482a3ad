#include "harness/observers/kubernetes_states.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/quantity.hpp"

namespace peakproof {
namespace {

std::int64_t count_at(const json::value& object, std::string_view pointer) {
    return std::clamp<std::int64_t>(integer_at(object, pointer).value_or(0), INT32_MIN, INT32_MAX);
}

// Kubernetes allows more seconds than a Duration holds.
Duration bounded_seconds(std::int64_t seconds) {
    return std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, INT32_MAX));
}

const json::value& condition_of(const json::value& object, std::string_view type) {
    for (const auto& condition : array_at(object, "/status/conditions")) {
        if (text_at(condition, "/type") == type) return condition;
    }
    return value_at(object, "/no-such-condition");
}

std::string owning_workload(const json::value& pod) {
    auto name = text_at(pod, "/metadata/ownerReferences/0/name");
    const auto hash = "-" + text_at(pod, "/metadata/labels/pod-template-hash");
    if (text_at(pod, "/metadata/ownerReferences/0/kind") == "ReplicaSet" && name.ends_with(hash))
        name.resize(name.size() - hash.size());
    return name;
}

std::string reason_and_message(const json::value& state) {
    const auto message = text_at(state, "/message");
    return text_at(state, "/reason") + (message.empty() ? "" : ": " + message);
}

std::string trouble_of(const json::value& pod) {
    if (!text_at(pod, "/status/reason").empty()) return reason_and_message(value_at(pod, "/status"));
    if (const auto& scheduled = condition_of(pod, "PodScheduled"); text_at(scheduled, "/status") == "False")
        return reason_and_message(scheduled);
    for (const auto* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
        for (const auto& container : array_at(pod, list)) {
            const bool just_died = count_at(container, "/state/terminated/exitCode") != 0;
            if (const auto& death = value_at(container, just_died ? "/state/terminated" : "/lastState/terminated");
                death.is_object()) {
                // Only then is the message the runtime's, and not the application's own last words.
                if (text_at(death, "/reason") == "StartError") return reason_and_message(death);
                return fmt::format("{} (exit code {})", text_at(death, "/reason"), count_at(death, "/exitCode"));
            }
            const auto waiting = text_at(container, "/state/waiting/reason");
            if (!waiting.empty() && waiting != "ContainerCreating" && waiting != "PodInitializing")
                return reason_and_message(value_at(container, "/state/waiting"));
        }
    }
    return {};
}

std::string probe_of(const json::value& workload, std::string_view pointer) {
    for (const auto& container : array_at(workload, "/spec/template/spec/containers")) {
        const auto& probe = value_at(container, pointer);
        if (value_at(probe, "/httpGet").is_object()) return text_at(probe, "/httpGet/path");
        if (value_at(probe, "/tcpSocket").is_object()) return "tcp";
        if (value_at(probe, "/exec").is_object()) return "exec";
        if (value_at(probe, "/grpc").is_object()) return "grpc";
    }
    return {};
}

// A startup probe holds the liveness probe off.
Duration time_to_start(const json::value& workload) {
    for (const auto& container : array_at(workload, "/spec/template/spec/containers")) {
        for (const auto* pointer : {"/startupProbe", "/livenessProbe"}) {
            const auto& probe = value_at(container, pointer);
            if (probe.is_object())
                return bounded_seconds(count_at(probe, "/initialDelaySeconds") +
                                       count_at(probe, "/periodSeconds") * count_at(probe, "/failureThreshold"));
        }
    }
    return {};
}

std::string surge_at(const json::value& workload, std::string_view pointer) {
    const auto& surge = value_at(workload, pointer);
    return surge.is_string() ? text_at(surge, "") : std::to_string(count_at(surge, ""));
}

/// The part of a metric's entry that is named after its type: "resource" for Resource.
const json::value& metric_source(const json::value& metric) {
    auto key = text_at(metric, "/type");
    if (!key.empty()) key[0] = static_cast<char>(std::tolower(key[0]));
    return value_at(metric, "/" + key);
}

std::string metric_name(const json::value& source) {
    return text_at(source, "/name") + text_at(source, "/metric/name");
}

std::optional<double> amount(const json::value& value, const std::string& target_type) {
    if (target_type == "Utilization") return integer_at(value, "/averageUtilization");
    return parse_quantity(text_at(value, target_type == "Value" ? "/value" : "/averageValue"));
}

}  // namespace

PodState pod_state(const json::value& pod) {
    const auto phase = text_at(pod, "/status/phase");
    PodState state{.name = text_at(pod, "/metadata/name"),
                   .uid = text_at(pod, "/metadata/uid"),
                   .workload = owning_workload(pod),
                   .revision = text_at(pod, "/metadata/labels/pod-template-hash") +
                               text_at(pod, "/metadata/labels/controller-revision-hash"),
                   .node = text_at(pod, "/spec/nodeName"),
                   .ip = text_at(pod, "/status/podIP"),
                   .harness = !text_at(pod, role_label_pointer).empty(),
                   .started = phase == "Running",
                   .ready = text_at(condition_of(pod, "Ready"), "/status") == "True",
                   .terminating = !text_at(pod, "/metadata/deletionTimestamp").empty(),
                   .gone = phase == "Succeeded" || phase == "Failed",
                   .trouble = trouble_of(pod)};
    state.down = phase == "Failed";
    state.owner_kind = text_at(pod, "/metadata/ownerReferences/0/kind");
    state.killed = integer_at(pod, "/metadata/deletionGracePeriodSeconds").value_or(2) <= 1;
    // Sidecars are among these.
    for (const auto& container : array_at(pod, "/status/initContainerStatuses"))
        state.restarts += count_at(container, "/restartCount");
    for (const auto& container : array_at(pod, "/status/containerStatuses")) {
        state.restarts += count_at(container, "/restartCount");
        state.down = state.down || value_at(container, "/state/terminated").is_object() ||
                     text_at(container, "/state/waiting/reason") == "CrashLoopBackOff";
        if (auto digest = text_at(container, "/imageID"); !digest.empty())
            state.image_digests.push_back(std::move(digest));
    }
    return state;
}

WorkloadState workload_state(const std::string& kind, const json::value& workload) {
    WorkloadState state{
        .name = text_at(workload, "/metadata/name"),
        .kind = kind,
        .desired = count_at(workload, "/spec/replicas"),
        .ready = count_at(workload, "/status/readyReplicas"),
        .rolling = count_at(workload, "/status/updatedReplicas") < count_at(workload, "/status/replicas"),
        .max_surge = surge_at(workload, "/spec/strategy/rollingUpdate/maxSurge"),
        .grace = bounded_seconds(count_at(workload, "/spec/template/spec/terminationGracePeriodSeconds")),
        .readiness_probe = probe_of(workload, "/readinessProbe"),
        .liveness_probe = probe_of(workload, "/livenessProbe"),
        .time_to_start = time_to_start(workload)};
    if (kind == "DaemonSet") {
        state.desired = count_at(workload, "/status/desiredNumberScheduled");
        state.ready = count_at(workload, "/status/numberReady");
        state.rolling = count_at(workload, "/status/updatedNumberScheduled") < state.desired;
        state.max_surge = surge_at(workload, "/spec/updateStrategy/rollingUpdate/maxSurge");
    }
    return state;
}

AutoscalerState autoscaler_state(const json::value& autoscaler) {
    AutoscalerState state{.name = text_at(autoscaler, "/metadata/name"),
                          .workload = text_at(autoscaler, "/spec/scaleTargetRef/name"),
                          .min = count_at(autoscaler, "/spec/minReplicas"),
                          .max = count_at(autoscaler, "/spec/maxReplicas"),
                          .current = count_at(autoscaler, "/status/currentReplicas"),
                          .desired = count_at(autoscaler, "/status/desiredReplicas")};
    state.scale_down_window =
        integer_at(autoscaler, "/spec/behavior/scaleDown/stabilizationWindowSeconds").transform(bounded_seconds);
    // The status lists metrics in the order of the spec.
    for (const auto& metric : array_at(autoscaler, "/spec/metrics")) {
        const auto& source = metric_source(metric);
        const auto& status =
            metric_source(value_at(autoscaler, fmt::format("/status/currentMetrics/{}", state.metrics.size())));
        const auto type = text_at(source, "/target/type");
        state.metrics.push_back({metric_name(source), amount(value_at(status, "/current"), type),
                                 amount(value_at(source, "/target"), type).value_or(0),
                                 text_at(metric, "/type") == "External" && type == "AverageValue",
                                 metric_kind(metric_name(source))});
    }
    for (const auto& condition : array_at(autoscaler, "/status/conditions")) {
        state.conditions.push_back({text_at(condition, "/type"), text_at(condition, "/status") == "True",
                                    text_at(condition, "/reason"), text_at(condition, "/message")});
    }
    return state;
}

std::vector<SliceMember> members_of(const json::value& endpoint_slice, const std::string& port_name) {
    std::int64_t port = 0;
    for (const auto& each : array_at(endpoint_slice, "/ports")) {
        if (text_at(each, "/name") == port_name) port = count_at(each, "/port");
    }
    std::vector<SliceMember> members;
    for (const auto& endpoint : array_at(endpoint_slice, "/endpoints")) {
        if (text_at(endpoint, "/targetRef/kind") != "Pod") continue;
        members.push_back({.name = text_at(endpoint, "/targetRef/name"),
                           .address = text_at(endpoint, "/addresses/0"),
                           .port = port,
                           .ready = value_at(endpoint, "/conditions/ready") != false,
                           .serving = value_at(endpoint, "/conditions/serving") != false,
                           .terminating = value_at(endpoint, "/conditions/terminating") == true});
    }
    return members;
}

}  // namespace peakproof
