#include <cmath>

#include <fmt/format.h>

#include "checks/facts/openings.hpp"
#include "model/history/observer_names.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using Kind = Opening::Kind;

constexpr Duration watch_lag = 2s;
constexpr Duration time_to_leave = 5s;  ///< For every kube-proxy to drop an endpoint, on a busy node.

/// When each pod was a ready endpoint of a Service.
class Endpoints {
public:
    Endpoints(const History& history, const std::string& service) {
        for (const auto& state : history.all<EndpointState>()) {
            if (state.service != service) continue;
            auto& spans = ready_[state.pod];
            const bool open = !spans.empty() && spans.back().to == forever;
            const bool ready = state.ready && !state.gone;
            if (ready && !open) spans.push_back({state.at, forever});
            if (!ready && open) spans.back().to = state.at;
        }
    }

    /// When the pod left, if it was out at this time and others were in. With none in, kube-proxy falls back on it.
    std::optional<Duration> left_before(const std::string& pod, Duration at) const {
        std::optional<Duration> left;
        for (const Span span : ready_.at(pod)) {
            if (span.widened(watch_lag, 0s).contains(at)) return std::nullopt;
            if (span.to < at) left = span.to;
        }
        const auto stood_in = [&](const auto& other) {
            return std::ranges::any_of(other.second,
                                       [&](Span span) { return span.from <= at - time_to_leave && at <= span.to; });
        };
        return left && std::ranges::any_of(ready_, stood_in) ? left : std::nullopt;
    }

private:
    static constexpr Duration forever = std::chrono::years(100);

    std::map<std::string, std::vector<Span>> ready_;
};

/// New connections that a pod should not have had.
struct Strays {
    std::set<std::string> pods;
    Duration furthest{};
    std::optional<Span> when;

    void add(const Pod& pod, Duration at, Duration by) {
        pods.insert(pod.name());
        furthest = std::max(furthest, by);
        extend(when, {at, at});
    }
};

std::string probe_of(const Workloads& workloads, const Pod& pod) {
    const auto workload = workloads.find(pod.last->workload);
    if (workload == workloads.end() || workload->second.states.empty()) return "";
    return workload->second.states.back()->readiness_probe;
}

json::array pods_json(const History& history, const std::vector<Opening>& openings) {
    static constexpr std::array names{"untested", "failed_like_others", "served", "failed"};
    json::array pods;
    for (const auto& opening : openings) {
        pods.push_back(json::object{{"pod", opening.pod->name()},
                                    {"result", names.at(static_cast<std::size_t>(opening.kind))},
                                    {"ready_at_s", offset_json(history, opening.pod->ready)},
                                    {"first_ok_at_s", offset_json(history, opening.pod->first_ok())},
                                    {"failed_for_s", seconds_json(opening.failing.length())},
                                    {"failures", std::llround(opening.failures)}});
    }
    return pods;
}

class ProbesGateTraffic : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "The Service whose pods to judge.", "service");
        fields.optional("load", load_, "The HTTP load that reaches it; by default, one whose URL names it.", "load");
        fields.optional("sample", sample_,
                        "Send sample requests straight to new pods even if the load has a pod_header.");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        const auto& [name, load] = load_for(scenario);
        if (!samples(*load.http)) return;
        if (!harmless(*load.http)) {
            throw BadInput(
                fmt::format("only a GET or HEAD may be sent straight to pods, and '{}' sends {}; give it a pod_header, "
                            "or name another load",
                            name, load.http->method));
        }
        needs.sampled_services.insert({service_, name});
    }

    CheckResult judge(const Run& run) const override {
        const auto& history = run.history;
        const auto& [name, load] = load_for(run.scenario);
        const auto seconds = load_seconds(history, name);
        const auto workloads = workloads_of(history);
        const auto pods = pods_behind(history, workloads, service_);
        const bool header = !load.http->pod_header.empty();

        std::vector<Opening> openings;
        for (const auto* pod : pods) {
            if (!pod->ready || *pod->ready <= timeline(history).from) continue;
            openings.push_back(
                std::max(opening_of(*pod, false, pods, seconds), opening_of(*pod, true, pods, seconds),
                         [](const Opening& one, const Opening& other) { return one.kind < other.kind; }));
        }
        auto result = judge_openings(history, workloads, openings, *load.http, seconds);
        judge_connections(history, pods, result);

        const auto source =
            !header ? "sample requests sent straight to each pod"
                    : fmt::format("the {} header{}", load.http->pod_header, sample_ ? " and sample requests" : "");
        if (result.status == Status::pass) {
            result.summary += header ? "; none got connections before Ready or after leaving"
                                     : "; when connections arrived is unknown";
            result.summary += fmt::format(" (by {})", source);
        } else if (result.status == Status::fail) {
            result.details.push_back(fmt::format("Seen by {}.", source));
        }
        if (samples(*load.http)) result.observers = {observer_name::pods(service_)};
        result.question = "Are new copies of the service ready when they say so?";
        result.evidence["service"] = service_;
        result.evidence["source"] = !header ? "samples" : sample_ ? "header_and_samples" : "header";
        result.evidence["new_pods"] = pods_json(history, openings);
        return result;
    }

private:
    static bool harmless(const HttpLoad& load) { return load.method == "GET" || load.method == "HEAD"; }
    bool samples(const HttpLoad& load) const { return sample_ || load.pod_header.empty(); }

    const std::pair<const std::string, Load>& load_for(const Scenario& scenario) const {
        const auto fitness = [&](const auto& entry) {
            const auto& http = entry.second.http;
            if (!http || (load_.empty() ? target_service(*http) != service_ : entry.first != load_)) return 0;
            return 1 + (samples(*http) ? 0 : 2) + (harmless(*http) ? 1 : 0);
        };
        const auto best = std::ranges::max_element(scenario.load, {}, fitness);
        if (best == scenario.load.end() || fitness(*best) == 0) {
            throw BadInput(fmt::format(
                "no HTTP load has a URL that names the Service '{}'; say which reaches it with 'load'", service_));
        }
        return *best;
    }

    CheckResult judge_openings(const History& history, const Workloads& workloads, const std::vector<Opening>& openings,
                               const HttpLoad& load, std::span<const LoadSecond> seconds) const {
        const auto count = [&](Kind kind) { return std::ranges::count(openings, kind, &Opening::kind); };
        if (openings.empty()) {
            return {.cause = "no_new_pod",
                    .summary = fmt::format("no pod behind {} became Ready during the run, so its probe was not tested.",
                                           service_),
                    .fix = "Add a rolling_deploy fault, or enough load to scale out."};
        }
        if (count(Kind::failed) > 0) return not_serving(history, workloads, openings, load, seconds);
        const auto new_pods = counted(std::ssize(openings), "new pod");
        if (count(Kind::served) == 0 && count(Kind::shared) > 0) {
            return {.cause = "errors_on_all_pods",
                    .summary =
                        "new pods failed requests once Ready, but so did the old ones, so the probe cannot be judged.",
                    .fix = "Mend what fails on every pod, and run again."};
        }
        if (count(Kind::served) == 0) {
            return {.cause = "new_pods_untested",
                    .summary = fmt::format("of {}, none was seen to answer within 2 s of reporting Ready.", new_pods),
                    .fix = samples(load) ? "See that the agent can reach pods directly."
                                         : fmt::format("See that {} holds the pod's name, and shorten "
                                                       "connection_lifetime; or set 'sample: true'.",
                                                       load.pod_header)};
        }
        if (const auto refused = samples(load) ? 0 : refused_as_pods_joined(openings, seconds); refused > 0) {
            return {
                .cause = "errors_name_no_pod",
                .summary = fmt::format("{} refused while a Ready pod had yet to answer, and a refusal names no pod.",
                                       counted(refused, "connection")),
                .fix = "Set 'sample: true', to ask each new pod directly."};
        }
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format("{} of {} served as soon as Ready", count(Kind::served), new_pods)};
        if (const auto rest = std::ssize(openings) - count(Kind::served); rest > 0) {
            result.summary += fmt::format(", and {} could not be tested", rest);
            if (!samples(load) && rest > count(Kind::served))
                result.details.emplace_back("'sample: true' would test every pod.");
        }
        return result;
    }

    // A pod that is Ready before it listens sends no header.
    static std::int64_t refused_as_pods_joined(const std::vector<Opening>& openings,
                                               std::span<const LoadSecond> seconds) {
        std::int64_t refused = 0;
        for (const auto& second : seconds) {
            const auto errors = second.errors("refused");
            const auto silent = [&](const Opening& opening) {
                const Duration ready = *opening.pod->ready;
                return second.span().overlaps(
                    {ready, std::min(ready + 30s, opening.pod->first_ok().value_or(Duration::max()))});
            };
            if (errors > 0 && std::ranges::any_of(openings, silent)) refused += errors;
        }
        return refused;
    }

    static CheckResult not_serving(const History& history, const Workloads& workloads,
                                   const std::vector<Opening>& openings, const HttpLoad& load,
                                   std::span<const LoadSecond> seconds) {
        std::vector<Opening> failed;
        std::ranges::copy_if(openings, std::back_inserter(failed),
                             [](const Opening& each) { return each.kind == Kind::failed; });
        std::ranges::sort(failed, {}, [](const Opening& each) { return each.failing.length(); });
        std::optional<Span> when;
        for (const auto& each : failed) extend(when, each.failing);
        const Duration median = failed[failed.size() / 2].failing.length();
        const Duration longest = failed.back().failing.length();
        const auto probe = probe_of(workloads, *failed.front().pod);
        CheckResult result{
            .status = Status::fail,
            .cause = "ready_before_serving",
            .summary = fmt::format(
                "{} of {} failed requests for {} after reporting Ready{}.", failed.size(),
                counted(std::ssize(openings), "new pod"), format_duration(median),
                longest > median + 1s ? fmt::format(" (the longest for {})", format_duration(longest)) : ""),
            .fix = probe.empty() ? "Add a readiness probe that passes only once the pod can serve."
                                 : fmt::format("The readiness probe ({}) passes before the pod can serve; make it wait "
                                               "for pools, clients and caches.",
                                               probe),
            .evidence = {{"readiness_probe", probe.empty() ? json::value() : json::value(probe)}},
            .when = when,
            .condition = "new pods were Ready but not serving"};
        const auto only_timeouts = [&](const Opening& each) {
            const auto had = [&](std::string_view errors) {
                return std::ranges::any_of(seconds_within(seconds, each.failing),
                                           [&](const auto& second) { return second.errors(errors) > 0; });
            };
            auto strain = strain_during(history, each.failing, seconds);
            // Any rollout may saturate a small machine.
            strain.saturated = strain.saturated && had("timeout");
            return strain.explains_timeouts(load.timeout) && !had("status_");
        };
        if (std::ranges::all_of(failed, only_timeouts)) excuse(result, strain_during(history, *when, seconds));
        return result;
    }

    void judge_connections(const History& history, const std::vector<const Pod*>& pods, CheckResult& result) const {
        const Endpoints endpoints(history, service_);
        Strays early;
        Strays late;
        const auto beyond = [&](Span span, Duration allowed) {
            return span.length() > allowed && span.length() > allowed + strain_during(history, span).stall;
        };
        for (const auto* pod : pods) {
            const Duration ready = pod->ready.value_or(pod->gone.value_or(timeline(history).to));
            for (const auto* record : pod->traffic) {
                if (record->sampled || !record->first_connection || !record->last_connection) continue;
                const Duration first = *record->first_connection;
                const Duration last = *record->last_connection;
                if (beyond({first, ready}, watch_lag)) early.add(*pod, first, ready - first);
                const auto left = endpoints.left_before(pod->name(), last);
                if (left && beyond({*left, last}, time_to_leave)) late.add(*pod, last, last - *left);
            }
        }
        report(early, "traffic_before_ready", "before reporting Ready", result);
        report(late, "traffic_after_removal", "after leaving the endpoints", result);
    }

    static void report(const Strays& strays, const std::string& cause, std::string_view how, CheckResult& result) {
        if (strays.pods.empty()) return;
        const auto words = fmt::format("{} got new connections up to {} {}.", counted(std::ssize(strays.pods), "pod"),
                                       format_duration(strays.furthest), how);
        if (result.status == Status::fail) {
            result.details.push_back("Also, " + words);
        } else {
            result = {.status = Status::fail,
                      .cause = cause,
                      .summary = words,
                      .fix = "Look for publishNotReadyAddresses, or a proxy or client that keeps its own list of pods.",
                      .when = strays.when,
                      .condition = "traffic reached pods that were not Ready"};
        }
        result.evidence[cause] = to_json(strays.pods);
    }

    std::string service_;
    std::string load_;
    bool sample_ = false;
};

}  // namespace

std::unique_ptr<Check> make_probes_gate_traffic() {
    return std::make_unique<ProbesGateTraffic>();
}

}  // namespace peakproof
