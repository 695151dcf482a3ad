#include <algorithm>
#include <array>

#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"

namespace peakproof::audit {
namespace {

Count seconds_to_fail(const Probe& probe) {
    return times(probe.period, probe.failures);
}

// The earliest that the kubelet kills a container that has yet to answer.
Count seconds_to_start(const Probe& probe) {
    return plus(probe.delay, times(probe.period, plus(probe.failures, -1)));
}

void no_readiness(const Workload& workload, Reporter& reporter) {
    // A lone data store has no other pod for its traffic to go to.
    if (!workload.takes_traffic() || workload.has_readiness_probe() != false ||
        (workload.is_data_store() && workload.max_replicas.value == 1))
        return;
    reporter.add(workload, workload.containers.front().where,
                 fmt::format("{} is behind a Service and has no readiness probe, so each new pod gets requests as soon "
                             "as its process starts.",
                             workload.name()),
                 "Add a readiness probe that passes only once the pod can serve, with its pool open.");
}

// One endpoint may serve both if liveness waits longer. A bare TCP connect depends on nothing that load could slow.
void liveness_as_readiness(const Workload& workload, Reporter& reporter) {
    if (workload.is_data_store()) return;
    for (const auto& container : workload.containers) {
        const auto& live = container.liveness;
        const auto& ready = container.readiness;
        if (!live || !ready || one_of(live->handler, {"", "tcpSocket"}) || is_placeholder(live->target)) continue;
        if (std::tie(live->handler, live->target, live->port) != std::tie(ready->handler, ready->target, ready->port))
            continue;
        if (!exceeds(plus(seconds_to_fail(*ready), 1), seconds_to_fail(*live))) continue;
        return reporter.add(
            workload, live->where,
            fmt::format("Liveness and readiness of {} are both {}, and liveness gives up after {} s, "
                        "readiness after {} s. An overloaded pod is restarted rather than rested, which "
                        "loads the others more.",
                        container.name, live->summary(), shown(seconds_to_fail(*live)), shown(seconds_to_fail(*ready))),
            "Point liveness at a check of the process alone, or give it a much higher failureThreshold.");
    }
}

void killed_before_started(const Workload& workload, Reporter& reporter) {
    const auto needed = workload.object->annotation("startup-seconds").count_or({});
    for (const auto& container : workload.containers) {
        const auto& gate = container.startup ? container.startup : container.liveness;
        if (!gate || !exceeds(needed, seconds_to_start(*gate))) continue;
        return reporter.add(
            workload, gate->where,
            fmt::format("{} needs {} s to start, and its probe may kill it after {} s, so new pods restart "
                        "and never become Ready.",
                        container.name, shown(needed), shown(seconds_to_start(*gate))),
            fmt::format("Give it a startup probe that allows at least {} s.", shown(times(needed, 2))));
    }
}

std::string sign_of_slow_start(const Container& container, Count allowed) {
    constexpr std::int64_t short_for_anything = 10;
    constexpr std::int64_t short_for_java = 30;
    if (container.readiness && exceeds(container.readiness->delay, allowed))
        return fmt::format("its readiness probe waits {} s before it even asks", *container.readiness->delay);
    const auto is_java = [](const auto& entry) { return Name(entry.first).has_word({"java", "jvm", "spring", "jdk"}); };
    if (exceeds(short_for_java, allowed) && std::ranges::any_of(container.env, is_java))
        return "a JVM on a busy node often takes longer";
    return exceeds(short_for_anything, allowed) ? "pods start slowest at a peak, when nodes are busy" : "";
}

void short_start(const Workload& workload, Reporter& reporter) {
    if (workload.object->annotation("startup-seconds").given()) return;
    for (const auto& container : workload.containers) {
        const auto& gate = container.startup ? container.startup : container.liveness;
        if (!gate) continue;
        const auto sign = sign_of_slow_start(container, seconds_to_start(*gate));
        if (sign.empty()) continue;
        reporter.add(
            workload, gate->where,
            fmt::format("{} may be killed if it has not started within {} s, and {}.", container.name,
                        shown(seconds_to_start(*gate)), sign),
            "Give it a generous startup probe, or state the time it needs with peakproof.dev/startup-seconds.");
    }
}

}  // namespace

std::span<const Rule> probe_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"no-readiness", Severity::warning, each_workload<no_readiness>,
         "Pods behind a Service have no readiness probe."},
        {"liveness-as-readiness", Severity::warning, each_workload<liveness_as_readiness>,
         "Liveness repeats readiness, and gives up no later."},
        {"killed-before-started", Severity::error, each_workload<killed_before_started>,
         "The probes allow less than the stated start-up time."},
        {"short-start", Severity::warning, each_workload<short_start>, "The probes allow little time to start."},
    });
    return rules;
}

}  // namespace peakproof::audit
