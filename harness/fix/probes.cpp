// How pods start, are probed and stop.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "harness/fix/remedies.hpp"

namespace peakproof::fixing {
namespace {

using manifest::Container;
using manifest::Probe;

constexpr std::int64_t startup_period = 2;   ///< In seconds, as a pod is not Ready until this probe has passed.
constexpr std::int64_t patient_timeout = 5;  ///< Kubernetes' 1 s is less than a busy pod's queue.

/// One container's probes.
class Probes {
public:
    Probes(const Situation& situation, std::string workload, const audit::Workload& manifest,
           const Container& container)
        : container(container), situation_(situation), workload_(std::move(workload)), manifest_(manifest) {}

    /// The container that a fix names, or else the first that has such a probe, or else the first.
    static std::optional<Probes> of(const Situation& situation, const std::string& workload, const std::string& name,
                                    std::optional<Probe> Container::* probe) {
        const auto* manifest = situation.manifest_of(workload);
        if (manifest == nullptr) return std::nullopt;
        const auto probed = std::ranges::find_if(manifest->containers,
                                                 [&](const Container& each) { return (each.*probe).has_value(); });
        const auto* container =
            container_of(*manifest, name.empty() && probed != manifest->containers.end() ? probed->name : name);
        if (container == nullptr) return std::nullopt;
        return Probes(situation, workload, *manifest, *container);
    }
    static std::optional<Probes> of(const Situation& situation, const CheckResult& failure,
                                    std::optional<Probe> Container::* probe) {
        return failure.fixes.empty()
                   ? std::nullopt
                   : of(situation, situation.workload_in(failure), failure.fixes.front().container, probe);
    }

    Step field(std::vector<std::string> path, const json::value& to) const {
        return situation_.field(workload_, patch::Part::container, std::move(path), to, container.name);
    }

    Step figure(const char* probe, const char* key, manifest::Count from, std::int64_t to) const {
        return reading(field({probe, key}, to), manifest::shown(from), std::to_string(to));
    }

    /// What a probe does, as it is written, with its headers and its scheme.
    json::value handler(const char* key, const Probe& probe) const {
        for (const auto& spec : manifest_.pod["containers"].items()) {
            if (spec["name"].text() == container.name) return yaml::to_json(spec[key][probe.handler].node());
        }
        return {{"path", probe.target}, {"port", port_value(probe.port)}};
    }

    /// A startup probe that does what another does.
    Step startup_like(const char* key, const Probe& probe, Duration allowed) const {
        const json::object startup{{probe.handler, handler(key, probe)},
                                   {"periodSeconds", startup_period},
                                   {"timeoutSeconds", probe.timeout.value_or(1)},
                                   {"failureThreshold", allowed / 1s / startup_period}};
        return reading(field({"startupProbe"}, startup), "",
                       fmt::format("{}, for up to {}", probe.summary(), format_duration(allowed)));
    }

    /// Has a probe do something else, and keeps its timing.
    Step with_handler(const char* key, const Probe& probe, const std::string& kind, const json::value& handler,
                      const std::string& words) const {
        if (kind == probe.handler) return reading(named(field({key, kind}, handler), key), probe.summary(), words);
        json::object whole{{kind, handler}};
        for (const auto& spec : manifest_.pod["containers"].items()) {
            if (spec["name"].text() != container.name) continue;
            for (const auto& timing : spec[key].node().children) {
                if (timing.key != probe.handler) whole[timing.key] = yaml::to_json(timing);
            }
        }
        return reading(field({key}, whole), probe.summary(), words);
    }

    std::string port(const std::optional<Probe>& probe) const {
        if (probe && !probe->port.empty()) return probe->port;
        return container.ports.empty() ? "" : container.ports.front();
    }

    static json::value port_value(const std::string& port) {
        const auto number = manifest::whole_number(port);
        return number ? json::value(*number) : json::value(port);
    }
    static json::value socket(const std::string& port) { return json::object{{"port", port_value(port)}}; }
    static std::string socket_words(const std::string& port) { return "a TCP connection to port " + port; }

    /// Empty if it is that patient already.
    Options more_patient(const char* key, const Probe& probe, std::int64_t bears_seconds) const {
        Option option{.why = "A pod that is busy answers late, and is not dead.",
                      .other_way = "answer the probe outside the queue of requests"};
        if (probe.timeout < patient_timeout)
            option.steps.push_back(figure(key, "timeoutSeconds", probe.timeout, patient_timeout));
        const auto period = std::max<std::int64_t>(1, probe.period.value_or(1));
        if (const auto failures = std::max<std::int64_t>(3, (bears_seconds + period - 1) / period);
            probe.failures < failures)
            option.steps.push_back(figure(key, "failureThreshold", probe.failures, failures));
        return option.steps.empty() ? Options() : Options{option};
    }

    /// Whether the kubelet says that a probe of one of its pods ran out of time. `name` is as in "Liveness probe".
    bool timed_out(std::string_view name) const {
        const auto& pods = situation_.workloads.at(workload_).pods;
        return std::ranges::any_of(situation_.evidence.cluster_events(), [&](const ClusterEvent& event) {
            const auto& said = event.message;
            return said.starts_with(name) && std::ranges::contains(pods, event.object, &Pod::name) &&
                   (said.contains("deadline exceeded") || said.contains("timeout") || said.contains("timed out"));
        });
    }

    const Container& container;

private:
    Step named(Step step, const char* key) const {
        step.subject = fmt::format("{}'s {}", workload_, key);
        return step;
    }

    const Situation& situation_;
    std::string workload_;
    const audit::Workload& manifest_;
};

/// Whether a fault on something that the pods call could be why their probes failed.
bool follows_a_dependency(const Situation& situation, const CheckResult& failure) {
    const auto* fault = situation.fault_behind(failure);
    if (fault == nullptr || fault->type.ends_with("_pressure") || fault->type == "rolling_deploy") return false;
    const auto target = fault->part->target();
    return !target || target->object.name != situation.workload_in(failure);
}

}  // namespace

Options allow_for_start(Situation& situation, const CheckResult& failure) {
    const auto probes = Probes::of(situation, failure, &Container::liveness);
    if (!probes || !failure.fixes.front().from) return {};
    // The run shows only that it needs more. Time that a start does not use costs nothing.
    constexpr int times_as_long = 4;
    const auto allowed = std::max<Duration>(1min, times_as_long * std::get<Duration>(*failure.fixes.front().from));
    const auto& container = probes->container;
    Option option{.why = "Liveness waits for the startup probe, and a pod that starts sooner is not held up."};
    if (const auto& startup = container.startup) {
        option.steps = {probes->figure("startupProbe", "failureThreshold", startup->failures,
                                       allowed / 1s / std::max<std::int64_t>(1, startup->period.value_or(1)))};
        return {option};
    }
    if (!container.liveness) return {};
    option.steps = {probes->startup_like("livenessProbe", *container.liveness, allowed)};
    return {option,
            {{probes->figure("livenessProbe", "initialDelaySeconds", container.liveness->delay, allowed / 1s)},
             "Liveness then leaves a starting pod alone."}};
}

Options steadier_liveness(Situation& situation, const CheckResult& failure) {
    const auto probes = Probes::of(situation, failure, &Container::liveness);
    if (!probes || !probes->container.liveness) return {};
    const auto& probe = *probes->container.liveness;
    const auto port = probes->port(probe);
    if (follows_a_dependency(situation, failure) && probe.handler != "tcpSocket" && !port.empty())
        return {{{probes->with_handler("livenessProbe", probe, "tcpSocket", Probes::socket(port),
                                       Probes::socket_words(port))},
                 "A restart does not mend what the pod depends on. A TCP probe no longer finds a process that listens "
                 "and hangs.",
                 "point it at a path that touches nothing outside the process, which is better if there is one"}};
    constexpr std::int64_t bears_seconds = 30;
    return probes->timed_out("Liveness probe") ? probes->more_patient("livenessProbe", probe, bears_seconds)
                                               : Options();
}

Options steadier_readiness(Situation& situation, const CheckResult& failure) {
    const auto probes = Probes::of(situation, failure, &Container::readiness);
    if (!probes || !probes->container.readiness) return {};
    const auto& container = probes->container;
    const auto& probe = *container.readiness;
    const auto port = probes->port(probe);
    if (!follows_a_dependency(situation, failure) || probe.handler == "tcpSocket" || port.empty())
        return probes->timed_out("Readiness probe") ? probes->more_patient("readinessProbe", probe, 0) : Options();
    Option option{
        .why = "Pods then stay in the Service while what they share is down, and can answer with what they have.",
        .other_way = "leave what the pods share out of the readiness handler, which is better"};
    const auto& liveness = container.liveness;
    option.steps = {liveness && liveness->summary() != probe.summary()
                        ? probes->with_handler("readinessProbe", probe, liveness->handler,
                                               probes->handler("livenessProbe", *liveness), liveness->summary())
                        : probes->with_handler("readinessProbe", probe, "tcpSocket", Probes::socket(port),
                                               Probes::socket_words(port))};
    // A new pod must still pass the whole test once, or it would be Ready before it could serve.
    if (!container.startup) option.steps.push_back(probes->startup_like("readinessProbe", probe, 5min));
    return {option};
}

Options add_readiness(Situation& situation, const CheckResult& failure) {
    const auto probes = Probes::of(situation, failure, &Container::readiness);
    // One that is there, and passes too soon, is the code's to mend.
    if (!probes || probes->container.readiness) return {};
    const auto& liveness = probes->container.liveness;
    const auto port = probes->port(liveness);
    if (!liveness && port.empty()) return {};
    const json::object readiness{{liveness ? liveness->handler : "tcpSocket",
                                  liveness ? probes->handler("livenessProbe", *liveness) : Probes::socket(port)},
                                 {"periodSeconds", startup_period},
                                 {"timeoutSeconds", patient_timeout}};
    return {{{reading(probes->field({"readinessProbe"}, readiness), "",
                      liveness ? liveness->summary() : Probes::socket_words(port))},
             "With no readiness probe, a pod takes traffic from the moment that its container starts.",
             "point it at a path that passes only once the pod can serve, which is better if there is one"}};
}

Options earlier_readiness(Situation& situation, const std::string& workload, Duration took) {
    const auto probes = Probes::of(situation, workload, {}, &Container::readiness);
    if (!probes || !probes->container.readiness) return {};
    const auto& probe = *probes->container.readiness;
    constexpr int a_good_part = 4;
    const auto worth = std::max(startup_period, took / 1s / a_good_part);
    Option option{.why = "A new pod then takes load as soon as its probe passes."};
    if (probe.delay > worth)
        option.steps.push_back(probes->figure("readinessProbe", "initialDelaySeconds", probe.delay, 0));
    if (probe.period > worth)
        option.steps.push_back(probes->figure("readinessProbe", "periodSeconds", probe.period, startup_period));
    return option.steps.empty() ? Options() : Options{option};
}

Options wait_before_stopping(Situation& situation, const CheckResult& failure) {
    if (auto options = as_advised(situation, failure); !options.empty()) return options;
    const auto workload = situation.workload_in(failure);
    const auto* manifest = situation.manifest_of(workload);
    if (manifest == nullptr) return {};
    constexpr std::int64_t sleep = 5;  // kube-proxy takes a second or two, and then open requests must end.
    Option option{
        .why = "A pod is sent requests for a moment after it is told to stop. The sleep lets those end first.",
        .other_way = "have the program go on serving for a few seconds after SIGTERM, and then finish what is open"};
    for (const auto& container : manifest->containers) {
        const bool serves = !container.ports.empty() || &container == &manifest->containers.front();
        // A hook that is as long already did not help, and one of unknown length is not ours to replace.
        if (serves && container.pre_stop.sleep && *container.pre_stop.sleep < sleep)
            option.steps.push_back(situation.step(workload, Setting::pre_stop, Duration(sleep * 1s), container.name));
    }
    if (option.steps.empty()) return {};
    if (manifest->grace_period < 2 * sleep)
        option.steps.push_back(situation.step(workload, Setting::grace_period, Duration(2 * sleep * 1s)));
    return {option};
}

}  // namespace peakproof::fixing
