#include <cmath>

#include <fmt/format.h>

#include "checks/evidence/evidence.hpp"
#include "checks/evidence/openings.hpp"
#include "checks/outcome.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using Kind = Opening::Kind;

constexpr Duration watch_lag = 2s;         ///< By which the CLI may learn of Ready later than kube-proxy does.
constexpr Duration longest_opening = 30s;  ///< A pod that has not answered by then is getting no traffic.
constexpr Duration time_to_leave = 5s;     ///< For every kube-proxy to drop an endpoint, on a busy node.

/// When each pod was a ready endpoint of a Service.
class Endpoints {
public:
    explicit Endpoints(const Samples<EndpointState>& states) {
        for (const auto* state : states) {
            auto& spans = ready_[state->pod];
            const bool open = !spans.empty() && spans.back().to == forever;
            const bool ready = state->ready && !state->gone;
            if (ready && !open) spans.push_back({state->at, forever});
            if (!ready && open) spans.back().to = state->at;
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

json::array pods_json(const Evidence& evidence, const std::vector<Opening>& openings) {
    static constexpr std::array names{"untested", "failed_like_others", "served", "failed"};
    json::array pods;
    for (const auto& opening : openings) {
        pods.push_back(json::object{{"pod", opening.pod->name()},
                                    {"result", names.at(static_cast<std::size_t>(opening.kind))},
                                    {"ready_at_s", evidence.offset_json(opening.pod->ready)},
                                    {"first_ok_at_s", evidence.offset_json(opening.pod->first_ok())},
                                    {"failed_for_s", seconds_json(opening.failing.length())},
                                    {"failures", std::llround(opening.failures)}});
    }
    return pods;
}

NewPods exhibit_of(const std::vector<Opening>& openings) {
    NewPods shown;
    for (const auto& opening : openings) {
        shown.pods.push_back({opening.pod->name(), opening.pod->last->uid, opening.kind == Kind::served,
                              opening.kind == Kind::failed ? std::optional(opening.failing) : std::nullopt});
    }
    return shown;
}

class ProbesGateTraffic : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "The Service whose pods to judge.", "service");
        fields.optional("load", load_, "The HTTP load that reaches it; by default, one whose URL names it.", "load");
        fields.optional("sample", sample_,
                        "Send sample requests straight to new pods even if the load has a pod_header, or is gRPC.");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        const auto& [name, load] = load_for(scenario);
        if (!samples(*load.http)) return;
        if (load.http->grpc && !sample_) {
            throw BadInput(fmt::format(
                "a gRPC call may write, so that of '{}' is not sent straight to pods unasked; give it a pod_header, "
                "or set `sample: true` here",
                name));
        }
        if (!load.http->grpc && !harmless(*load.http)) {
            throw BadInput(
                fmt::format("only a GET or HEAD may be sent straight to pods, and '{}' sends {}; give it a pod_header, "
                            "or name another load",
                            name, load.http->method));
        }
        needs.sampled_services.insert({service_, name});
    }

    std::string question() const override { return "Are new copies of the service ready when they say so?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto& [name, load] = load_for(evidence.scenario());
        const bool header = !load.http->pod_header.empty();
        figures.evidence = {{"service", service_},
                            {"source", !header   ? "samples"
                                       : sample_ ? "header_and_samples"
                                                 : "header"},
                            {"new_pods", json::array()}};
        if (samples(*load.http)) evidence.use_pod_samples(service_);
        const auto seconds = evidence.load(name);
        if (!seconds) return seconds.error();
        const auto pods = evidence.pods_behind(service_);
        if (!pods) return pods.error();

        std::vector<Opening> openings;
        for (const auto* pod : *pods) {
            if (!pod->ready || *pod->ready <= evidence.timeline().from) continue;
            openings.push_back(
                std::max(opening_of(*pod, false, *pods, *seconds), opening_of(*pod, true, *pods, *seconds),
                         [](const Opening& one, const Opening& other) { return one.kind < other.kind; }));
        }
        figures.evidence["new_pods"] = pods_json(evidence, openings);
        figures.exhibit = exhibit_of(openings);
        auto outcome = std::ranges::contains(openings, Kind::failed, &Opening::kind)
                           ? not_serving(evidence, openings, *load.http, *seconds, figures)
                           : none_failed(openings, *pods, *load.http, *seconds);
        judge_connections(evidence, *pods, outcome, figures);

        const auto source =
            !header ? "sample requests sent straight to each pod"
                    : fmt::format("the {} header{}", load.http->pod_header, sample_ ? " and sample requests" : "");
        if (auto* held = std::get_if<Held>(&outcome)) {
            held->summary +=
                fmt::format("{} (by {})", header ? "; none got connections before Ready or after leaving" : "", source);
            if (!header)
                held->not_shown.push_back(
                    {"pods_unnamed", "when pods got their connections, as no answer named its pod"});
        }
        if (auto* broken = std::get_if<Broken>(&outcome)) broken->details.push_back(fmt::format("Seen by {}.", source));
        return outcome;
    }

private:
    static bool harmless(const HttpLoad& load) { return load.method == "GET" || load.method == "HEAD"; }
    bool samples(const HttpLoad& load) const { return sample_ || load.pod_header.empty(); }

    const std::pair<const std::string, Load>& load_for(const Scenario& scenario) const {
        const auto fitness = [&](const auto& entry) {
            const auto& http = entry.second.http;
            if (!http || (load_.empty() ? target_service(scenario, *http) != service_ : entry.first != load_)) return 0;
            return 1 + (samples(*http) ? 0 : 2) + (harmless(*http) ? 1 : 0);
        };
        const auto best = std::ranges::max_element(scenario.load, {}, fitness);
        if (best == scenario.load.end() || fitness(*best) == 0) {
            throw BadInput(fmt::format(
                "no HTTP load has a URL that names the Service '{}'; say which reaches it with 'load'", service_));
        }
        return *best;
    }

    Outcome none_failed(const std::vector<Opening>& openings, const std::vector<const Pod*>& pods, const HttpLoad& load,
                        std::span<const LoadSecond> seconds) const {
        if (openings.empty()) {
            return Doubt{
                "no_new_pod",
                fmt::format("no pod behind {} became Ready during the run, so its probe was not tested.", service_),
                "Add a rolling_deploy fault, or enough load to scale out."};
        }
        const auto served = std::ranges::count(openings, Kind::served, &Opening::kind);
        const auto new_pods = counted(std::ssize(openings), "new pod");
        if (served == 0 && std::ranges::contains(openings, Kind::shared, &Opening::kind)) {
            return Doubt{"errors_on_all_pods",
                         "new pods failed requests once Ready, but so did the old ones, so the probe cannot be judged.",
                         "Mend what fails on every pod, and run again."};
        }
        if (served == 0) {
            return Doubt{"new_pods_untested",
                         fmt::format("of {}, none was seen to answer within 2 s of reporting Ready.", new_pods),
                         samples(load) ? "See that the agent can reach pods directly."
                                       : fmt::format("See that {} holds the pod's name, and shorten "
                                                     "connection_lifetime; or set 'sample: true'.",
                                                     load.pod_header)};
        }
        if (const auto unnamed = samples(load) ? 0 : unnamed_as_pods_joined(openings, pods, seconds); unnamed > 0) {
            return Doubt{"errors_name_no_pod",
                         fmt::format("{} failed just as new pods became Ready, with no answer that names a pod.",
                                     counted(unnamed, "request")),
                         "Set 'sample: true', to ask each new pod directly."};
        }
        Held held{fmt::format("{} of {} served as soon as Ready", served, new_pods),
                  {served, 1, "new pod", "asked once Ready"}};
        if (const auto rest = std::ssize(openings) - served; rest > 0) {
            held.not_shown = {
                {"new_pods_untested", fmt::format("whether the other {} did{}", rest,
                                                  samples(load) ? "" : "; 'sample: true' would test every pod")}};
        }
        return held;
    }

    // A pod that refuses, resets or hangs sends no header, and nor does a proxy that gives 502 in its place.
    static std::int64_t unnamed_as_pods_joined(const std::vector<Opening>& openings,
                                               const std::vector<const Pod*>& pods,
                                               std::span<const LoadSecond> seconds) {
        struct Tally {
            std::int64_t sent = 0;
            double unnamed = 0;
        };
        Tally joining;
        Tally otherwise;
        std::int64_t refused = 0;
        std::vector<Span> joinings;
        for (const auto& opening : openings) {
            const Duration ready = *opening.pod->ready;
            const Duration answered = opening.pod->first_ok().value_or(Duration::max());
            joinings.emplace_back(ready, std::clamp(answered, ready + watch_lag, ready + longest_opening));
        }
        for (const auto& second : seconds) {
            const bool joins = std::ranges::any_of(joinings, [&](Span span) { return second.span().overlaps(span); });
            auto& part = joins ? joining : otherwise;
            part.sent += second.sum(&LoadWindow::sent);
            refused += joins ? second.errors("refused") : 0;
            auto unnamed =
                static_cast<double>(second.sum(&LoadWindow::failed) - second.unsent() - second.errors("interrupted"));
            if (unnamed <= 0) continue;
            for (const auto* pod : pods) unnamed -= pod->answers(second.span(), false).failed;
            part.unnamed += std::max(0.0, unnamed);
        }
        const double expected = otherwise.unnamed * ratio(joining.sent, otherwise.sent).value_or(0);
        // As in blaming a pod, one failed request is never enough.
        const bool stands_out = joining.unnamed > 1 && beyond_chance(joining.unnamed, expected);
        return stands_out ? std::llround(joining.unnamed) : refused;
    }

    static Outcome not_serving(const Evidence& evidence, const std::vector<Opening>& openings, const HttpLoad& load,
                               std::span<const LoadSecond> seconds, Figures& figures) {
        std::vector<Opening> failed;
        std::ranges::copy_if(openings, std::back_inserter(failed),
                             [](const Opening& each) { return each.kind == Kind::failed; });
        std::ranges::sort(failed, {}, [](const Opening& each) { return each.failing.length(); });
        std::optional<Span> when;
        for (const auto& each : failed) extend(when, each.failing);
        const Duration median = failed[failed.size() / 2].failing.length();
        const Duration longest = failed.back().failing.length();
        const auto& workload = failed.front().pod->last->workload;
        const auto* settings = evidence.settings_of(workload);
        const auto probe = settings != nullptr ? settings->readiness_probe : "";
        figures.evidence["readiness_probe"] = probe.empty() ? json::value() : json::value(probe);
        Fix fix{.object = evidence.object_of(workload),
                .setting = Setting::readiness_probe,
                .advice = "Add a readiness probe that passes only once the pod can serve."};
        if (!probe.empty()) {
            fix.from = probe;
            fix.advice = fmt::format(
                "The readiness probe ({}) passes before the pod can serve; make it wait for pools, clients and caches.",
                probe);
        }
        Broken broken{.cause = "ready_before_serving",
                      .summary = fmt::format(
                          "{} of {} failed requests for {} after reporting Ready{}.", failed.size(),
                          counted(std::ssize(openings), "new pod"), format_duration(median),
                          longest > median + 1s ? fmt::format(" (the longest for {})", format_duration(longest)) : ""),
                      .fixes = {fix},
                      .when = when,
                      .condition = "new pods were Ready but not serving"};
        const auto only_timeouts = [&](const Opening& each) {
            const auto had = [&](std::string_view errors) {
                return std::ranges::any_of(seconds_within(seconds, each.failing),
                                           [&](const auto& second) { return second.errors(errors) > 0; });
            };
            auto strain = evidence.strain(each.failing, seconds);
            // One that fails between its answers could serve, and a machine with no CPU to spare may have overloaded
            // it.
            const auto served = each.pod->first_ok();
            if (strain.saturated && served && *served + (each.failing.length() / 2) < each.failing.to) return true;
            // Any rollout may saturate a small machine.
            strain.saturated = strain.saturated && had("timeout");
            return strain.explains_timeouts(load.timeout) && !had("status_") && !had("grpc_");
        };
        if (std::ranges::all_of(failed, only_timeouts)) broken.excuse = evidence.strain(*when, seconds);
        return broken;
    }

    void judge_connections(Evidence& evidence, const std::vector<const Pod*>& pods, Outcome& outcome,
                           Figures& figures) const {
        const Endpoints endpoints(evidence.endpoints(service_).value());
        Strays early;
        Strays late;
        const auto beyond = [&](Span span, Duration allowed) {
            return span.length() > allowed && span.length() > allowed + evidence.strain(span).stall;
        };
        for (const auto* pod : pods) {
            const Duration ready = pod->ready.value_or(pod->gone.value_or(evidence.timeline().to));
            for (const auto* record : pod->traffic) {
                if (record->sampled || !record->first_connection || !record->last_connection) continue;
                const Duration first = *record->first_connection;
                const Duration last = *record->last_connection;
                if (beyond({first, ready}, watch_lag)) early.add(*pod, first, ready - first);
                const auto left = endpoints.left_before(pod->name(), last);
                if (left && beyond({*left, last}, time_to_leave)) late.add(*pod, last, last - *left);
            }
        }
        report(early, "traffic_before_ready", "before reporting Ready", outcome, figures);
        report(late, "traffic_after_removal", "after leaving the endpoints", outcome, figures);
    }

    static void report(const Strays& strays, const std::string& cause, std::string_view how, Outcome& outcome,
                       Figures& figures) {
        if (strays.pods.empty()) return;
        const auto words = fmt::format("{} got new connections up to {} {}.", counted(std::ssize(strays.pods), "pod"),
                                       format_duration(strays.furthest), how);
        figures.evidence[cause] = to_json(strays.pods);
        if (auto* broken = std::get_if<Broken>(&outcome); broken != nullptr && !broken->excuse) {
            broken->details.push_back("Also, " + words);
            return;
        }
        outcome = Broken{
            .cause = cause,
            .summary = words,
            .fixes = {{.advice =
                           "Look for publishNotReadyAddresses, or a proxy or client that keeps its own list of pods."}},
            .when = strays.when,
            .condition = "traffic reached pods that were not Ready",
            .by_absence = true};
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
