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
    // A lone data store, or a pod that stops before the next starts, has no other pod for its traffic to go to.
    if (!workload.takes_traffic() || workload.has_readiness_probe() != false ||
        (workload.is_data_store() && workload.max_replicas.value == 1) || workload.pods().surge == 1)
        return;
    reporter.add_shared(workload, workload.containers.front().where,
                        {.before = "No readiness probe holds traffic back from ",
                         .after = ", so each new pod gets requests as soon as its process starts.",
                         .fix = "Add a readiness probe that passes only once the pod can serve, with its pool open."});
}

// The kubelet throws away the result of a probe whose port it cannot find.
void probe_without_port(const Workload& workload, Reporter& reporter) {
    for (const auto& container : workload.containers) {
        for (const auto* probe : {&container.readiness, &container.startup}) {
            if (!*probe || !(*probe)->lacks_port) continue;
            reporter.add_shared(
                workload, (*probe)->where,
                {.before = "No pod becomes Ready, as a probe names a port that its container lacks, in ",
                 .detail = fmt::format("{} in {}", (*probe)->port, container.name),
                 .fix = "Give one of that container's ports the name, or give the probe a number."});
        }
    }
}

void idle_liveness(const Workload& workload, Reporter& reporter) {
    for (const auto& container : workload.containers) {
        if (!container.liveness || !container.liveness->lacks_port) continue;
        reporter.add_shared(
            workload, container.liveness->where,
            {.before = "The liveness probe never runs, as it names a port that its container lacks, in ",
             .detail = fmt::format("{} in {}", container.liveness->port, container.name),
             .fix = "Give one of that container's ports the name, or give the probe a number."});
    }
}

// One endpoint may serve both if liveness waits longer. A bare TCP connect depends on nothing that load could slow.
void liveness_as_readiness(const Workload& workload, Reporter& reporter) {
    // A pod that has been taken out of its Service needs about one request timeout to work off its queue.
    constexpr std::int64_t seconds_to_recover = 30;
    // A pod that has answered nothing for this long is stuck, and no longer just busy.
    constexpr std::int64_t seconds_of_overload = 90;
    if (workload.is_data_store() || !workload.takes_traffic()) return;
    for (const auto& container : workload.containers) {
        const auto& live = container.liveness;
        const auto& ready = container.readiness;
        if (!live || !ready || one_of(live->handler, {"", "tcpSocket"}) || is_placeholder(live->target)) continue;
        // Nor does a look at the process table or at a file.
        if (live->handler == "exec" &&
            Name(live->target).has_word({"pgrep", "pidof", "ps", "cat", "ls", "stat", "test", "true"}))
            continue;
        if (std::tie(live->handler, live->target, live->port) != std::tie(ready->handler, ready->target, ready->port))
            continue;
        if (!exceeds(plus(seconds_to_fail(*ready), seconds_to_recover), seconds_to_fail(*live)) ||
            exceeds(seconds_to_fail(*live), seconds_of_overload))
            continue;
        return reporter.add_shared(
            workload, live->where,
            {.before = "The liveness probe asks what the readiness probe asks, and gives up about as soon, in ",
             .detail =
                 fmt::format("after {} s and {} s", shown(seconds_to_fail(*live)), shown(seconds_to_fail(*ready))),
             .after =
                 ". An overloaded pod is restarted rather than rested, which takes away capacity when it is shortest.",
             .fix = "Point liveness at a check of the process alone, or give it a much higher failureThreshold."});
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
        reporter.add_shared(
            workload, gate->where,
            {.before = "A probe may kill a pod that is still starting, in ",
             .detail = fmt::format("after {} s, and {}", shown(seconds_to_start(*gate)), sign),
             .fix =
                 "Give it a generous startup probe, or state the time it needs with peakproof.dev/startup-seconds."});
    }
}

}  // namespace

std::span<const Rule> probe_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"no-readiness", Severity::warning, each_workload<no_readiness>,
         "Pods behind a Service have no readiness probe."},
        {"probe-port", Severity::error, each_workload<probe_without_port>,
         "A readiness or startup probe names a port that its container lacks."},
        {"idle-liveness", Severity::warning, each_workload<idle_liveness>,
         "A liveness probe names a port that its container lacks."},
        {"liveness-as-readiness", Severity::warning, each_workload<liveness_as_readiness>,
         "Liveness repeats readiness, and gives up about as soon."},
        {"killed-before-started", Severity::error, each_workload<killed_before_started>,
         "The probes allow less than the stated start-up time."},
        {"short-start", Severity::warning, each_workload<short_start>, "The probes allow little time to start."},
    });
    return rules;
}

}  // namespace peakproof::audit
