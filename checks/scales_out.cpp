#include <set>

#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/node_advice.hpp"
#include "checks/outcome.hpp"
#include "model/scenario/hpa_tolerance.hpp"
#include "model/scenario/new_nodes.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration time_to_spread = 15s;   ///< Connections with any usual lifetime have begun to move by then.
constexpr double least_fair_share = 0.25;  ///< Less than chance gives, even over a few connections.
constexpr Duration time_to_notice = 45s;   ///< For a reading of the kubelet's, a scrape and a cycle of the HPA.

/// When a plan first asks for more than it began with.
std::optional<Duration> first_rise(const RatePlan& plan) {
    std::optional<Duration> rise;
    Duration at{};
    double rate = 0;
    // The rate at which a plan begins is no rise.
    const auto reach = [&](Duration from, double next, bool counts) {
        if (!rise && counts && next > rate) rise = from;
        rate = next;
    };
    for (const auto& stage : plan.stages) {
        if (stage.hold) reach(at, stage.hold->per_second, at > 0s);
        if (stage.ramp_to) reach(at, stage.ramp_to->per_second, true);
        auto from = at;
        for (const auto& point : stage.replay) {
            reach(from, point.per_second, at > 0s || point.seconds > 0);
            from = at + from_seconds(point.seconds);
        }
        at += stage.length.value_or(0s);
    }
    for (const auto& burst : plan.bursts) rise = std::min(rise.value_or(burst.at), burst.at);
    return rise;
}

/// The steps of one scale-out.
struct Climb {
    std::vector<std::string> loads;
    Span load;
    Duration rose{};
    std::int64_t from = 0;
    std::int64_t asked = 0;  ///< The most that the HPA wanted while the load lasted.
    std::int64_t to = 0;
    std::optional<Duration> metric_showed, decided, reached;
};

std::optional<Duration> first_ready_at(const Workload& workload, std::int64_t pods, Duration from) {
    for (const auto* state : workload.states) {
        if (state->at >= from && std::min(state->ready, state->desired) >= pods) return state->at;
    }
    return std::nullopt;
}

std::string complaint_of(const Workload& workload, Span span) {
    const auto& states = workload.autoscaler;
    auto state = std::ranges::upper_bound(states, span.to, {}, &Timed<AutoscalerState>::at);
    if (state == states.begin()) return "";
    // Pods that are overloaded turn unready, and then have no metrics. An HPA that read them before is not at fault.
    const bool read_them = std::ranges::any_of(states.begin(), state, [&](const auto* earlier) {
        return earlier->at >= span.from && !earlier->metrics.empty() &&
               std::ranges::all_of(earlier->metrics,
                                   [](const AutoscalerMetric& metric) { return metric.current.has_value(); });
    });
    for (const auto& condition : (*--state)->conditions) {
        if (read_them && condition.reason == "FailedGetResourceMetric") continue;
        if (!condition.holds && condition.type != "ScalingLimited")
            return fmt::format("{}: {}", condition.reason, condition.message);
    }
    return "";
}

std::string highest_metrics(const Workload& workload, Span span) {
    std::map<std::string, AutoscalerMetric> highest;
    for (const auto* state : workload.autoscaler) {
        for (const auto& metric : state->metrics) {
            if (state->at <= span.to && metric.current && metric.current > highest[metric.name].current)
                highest[metric.name] = metric;
        }
    }
    std::vector<std::string> parts;
    parts.reserve(highest.size());
    for (const auto& [name, metric] : highest) {
        parts.push_back(
            fmt::format("{} peaked at {:g} against a target of {:g}", name, *metric.current, metric.target));
        const double acts_above = metric.target * (1 + hpa_tolerance);
        if (*metric.current > metric.target && *metric.current <= acts_above)
            parts.back() += fmt::format(", and with its 10% tolerance an HPA acts only above {:g}", acts_above);
    }
    return parts.empty() ? "it reported no metric" : fmt::to_string(fmt::join(parts, "; "));
}

// An age does not fall as pods are added, yet the HPA divides it by their number.
std::optional<Broken> misread_target(const Evidence& evidence, const Workload& workload, std::int64_t replicas,
                                     Figures& figures) {
    for (const auto& metric : workload.autoscaler.back()->metrics) {
        if (!metric.shared_by_pods || metric.kind != MetricKind::age) continue;
        const double real = metric.target * static_cast<double>(replicas) * (1 + hpa_tolerance);
        figures.evidence["scales_above_s"] = real;
        return Broken{
            .cause = "target_grows_with_replicas",
            .summary = fmt::format("{} is an AverageValue, so {} scales only above {:g} × {} replicas × 1.1 = {:g} s.",
                                   metric.name, workload.name, metric.target, replicas, real),
            .fixes = {{.object = evidence.autoscaler_of(workload.name),
                       .setting = Setting::autoscaler_target_type,
                       .from = std::string("AverageValue"),
                       .to = std::string("Value"),
                       .advice = "Set the target well below the SLO."}}};
    }
    return std::nullopt;
}

// The cluster's own word on why pods could not be made or placed.
const ClusterEvent* obstacle_to(const Evidence& evidence, const Workload& workload, Span span) {
    for (const auto& event : evidence.cluster_events() | std::views::reverse) {
        if (!span.contains(event.at) || lacks_only_room(event.message)) continue;
        const auto unplaced = [&](const Pod& pod) {
            return pod.name() == event.object && pod.scheduled.value_or(Duration::max()) > span.to;
        };
        if (event.reason == "FailedScheduling" && std::ranges::any_of(workload.pods, unplaced)) return &event;
        const bool ours =
            event.object == workload.name || event.object.substr(0, event.object.rfind('-')) == workload.name;
        if (event.reason == "FailedCreate" && ours) return &event;
    }
    return nullptr;
}

class ScalesOut : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The autoscaled workload.", "workload");
        fields.required("within", within_, "How soon after the load rises the new pods must be Ready.");
        fields.optional(
            "to", to_,
            "How many Ready pods that means. By default, the most that the HPA asks for, less its 10% tolerance.");
        fields.optional("load", load_,
                        "The load whose rise starts the clock. By default, those that reach the workload.", "load");
        fields.optional("if_needed", if_needed_,
                        "Hold too if the HPA's metrics stay within their targets, and judge only what it asks for "
                        "before the first fault.");
        fields.demand(!if_needed_ || !to_, "if_needed", "cannot go with `to`");
        fields.demand(to_.value_or(1) >= 1, "to", "must be at least 1");
    }

    std::string question() const override { return "Does capacity grow in time?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        figures.evidence["workload"] = workload_;
        const auto found = evidence.workload(workload_);
        if (!found) return found.error();
        const auto& workload = **found;
        const auto loads = loads_on(evidence);
        const auto load = evidence.load_span(loads);
        if (!load) return load.error();
        if (workload.autoscaler.empty()) {
            return Broken{.cause = "no_autoscaler",
                          .summary = fmt::format("no HPA targets {}.", workload_),
                          .fixes = {{.advice = "Add one, or correct its scaleTargetRef."}},
                          .condition = workload_ + " could not scale",
                          .by_absence = true};
        }
        std::set<std::string> rivals;
        for (const auto* state : workload.autoscaler) rivals.insert(state->name);
        if (rivals.size() > 1) {
            figures.evidence["autoscalers"] = to_json(rivals);
            return Broken{
                .cause = "autoscalers_conflict",
                .summary = fmt::format("the autoscalers {} target {} at once, so Kubernetes lets none of them act.",
                                       fmt::join(rivals, " and "), workload_),
                .fixes = {{.object = evidence.object_of(workload_),
                           .advice = "Keep one. A ScaledObject makes an HPA of its own, and can take the other's "
                                     "metrics as triggers."}},
                .condition = workload_ + " could not scale"};
        }
        const auto climb = climb_of(evidence, workload, {loads, *load});
        if (auto held = not_needed(evidence, workload, climb)) return *held;
        show(evidence, workload, climb, figures);
        return weigh(evidence, workload, climb, figures);
    }

private:
    // What the HPA does about a fault, such as the CPU that a rollout's new pods burn, is no answer to the load.
    Duration decisions_end(const Evidence& evidence, const Climb& climb) const {
        auto end = climb.load.to;
        for (const auto& fault : evidence.scenario().faults) {
            if (const auto span = evidence.fault(fault.name); span && if_needed_) end = std::min(end, span->from);
        }
        return end;
    }

    std::optional<Held> not_needed(const Evidence& evidence, const Workload& workload, const Climb& climb) const {
        const Span watched{climb.rose, decisions_end(evidence, climb)};
        const auto has_reading = [&](const auto* state) {
            return state->at <= watched.to &&
                   std::ranges::any_of(state->metrics, [](const auto& metric) { return metric.current.has_value(); });
        };
        if (!if_needed_ || climb.decided || climb.metric_showed || !complaint_of(workload, watched).empty() ||
            std::ranges::none_of(workload.autoscaler, has_reading))
            return std::nullopt;
        return Held{
            .summary = fmt::format("the HPA kept {} at {}: {}", workload_, counted(climb.from, "pod"),
                                   highest_metrics(workload, watched)),
            .exposure = {std::max<std::int64_t>(0, watched.length() / 1s), time_to_notice / 1s, "second",
                         "from the load's rise to the first fault", "Hold the peak for longer before any fault."},
            .not_shown = {
                {"scaling_untested", fmt::format("how {} scales out, as this load did not make it", workload_)}}};
    }

    void show(const Evidence& evidence, const Workload& workload, const Climb& climb, Figures& figures) const {
        ScaleUp steps{workload_, climb.to, climb.rose, climb.metric_showed, climb.decided, {}, climb.reached};
        const auto asked = std::ranges::find_if(workload.autoscaler, [&](const auto* state) {
            return state->at >= climb.rose && state->desired >= climb.to;
        });
        if (asked != workload.autoscaler.end()) steps.asked = (*asked)->at;
        // The HPA decides only every 15 s.
        if (climb.reached)
            figures.measures = {
                {"time to scale out", to_seconds(*climb.reached - climb.rose), Measure::Unit::seconds, 15}};
        figures.evidence["from"] = climb.from;
        figures.evidence["to"] = climb.to;
        figures.evidence["load_rose_at_s"] = evidence.offset_json(climb.rose);
        figures.evidence["metric_showed_at_s"] = evidence.offset_json(climb.metric_showed);
        figures.evidence["decided_at_s"] = evidence.offset_json(climb.decided);
        figures.evidence["asked_at_s"] = evidence.offset_json(steps.asked);
        figures.evidence["ready_at_s"] = evidence.offset_json(climb.reached);
        figures.evidence["took_s"] = climb.reached ? seconds_json(*climb.reached - climb.rose) : json::value();
        figures.exhibit = std::move(steps);
    }

    std::vector<std::string> loads_on(Evidence& evidence) const {
        if (!load_.empty()) return {load_};
        std::vector<std::string> direct;
        std::vector<std::string> all;
        for (const auto& [name, load] : evidence.scenario().load) {
            all.push_back(name);
            if (!load.http) continue;
            const auto pods = evidence.pods_behind(target_service(evidence.scenario(), *load.http));
            if (pods && std::ranges::any_of(*pods, [&](const Pod* pod) { return pod->last->workload == workload_; }))
                direct.push_back(name);
        }
        return direct.empty() ? all : direct;
    }

    /// Fills in a climb that has its loads.
    Climb climb_of(const Evidence& evidence, const Workload& workload, Climb climb) const {
        const Span whole = evidence.timeline();
        climb.from = workload.states.front()->desired;
        std::optional<Duration> rise;
        for (const auto& name : climb.loads) {
            const auto& load = evidence.scenario().load.at(name);
            if (const auto own = first_rise(load.plan)) rise = std::min(rise.value_or(*own), *own);
            // A backlog goes on pressing after the last message.
            if (load.kafka) climb.load.to = whole.to;
        }
        for (const auto* state : workload.states) climb.from = state->at <= whole.from ? state->desired : climb.from;
        climb.asked = climb.from;
        const auto high = [](const AutoscalerMetric& metric) {
            return metric.current > metric.target * (1 + hpa_tolerance);
        };
        const auto end = decisions_end(evidence, climb);
        for (const auto* state : workload.autoscaler) {
            if (state->at < whole.from || state->at > end) continue;
            if (!climb.metric_showed && std::ranges::any_of(state->metrics, high)) climb.metric_showed = state->at;
            if (!climb.decided && state->desired > climb.from) climb.decided = state->at;
            climb.asked = std::max(climb.asked, state->desired);
        }
        climb.rose = whole.from + rise.value_or(0s);
        if (climb.decided && *climb.decided < climb.rose) climb.rose = whole.from;
        climb.to = to_.value_or(std::max(climb.asked, climb.from + 1));
        climb.reached = first_ready_at(workload, climb.to, climb.rose);
        if (!to_ && climb.reached.value_or(Duration::max()) > climb.rose + within_) {
            const auto nearly = std::max(climb.from + 1, climb.asked - climb.asked / 10);
            if (const auto at = first_ready_at(workload, nearly, climb.rose); at && *at <= climb.rose + within_) {
                climb.to = nearly;
                climb.reached = at;
            }
        }
        return climb;
    }

    Outcome weigh(Evidence& evidence, const Workload& workload, const Climb& climb, Figures& figures) const {
        if (climb.from >= to_.value_or(workload.max_replicas())) {
            return Doubt{
                "already_scaled",
                fmt::format("{} began with {}, so it had no scaling to do.", workload_, counted(climb.from, "pod")),
                "Start from fewer replicas than the maximum."};
        }
        const Span allowed{climb.rose, climb.rose + within_};
        if (climb.decided && climb.reached && *climb.reached <= allowed.to) return spread(workload, climb, figures);
        if (climb.load.to < allowed.to) {
            return Doubt{
                "load_too_short",
                fmt::format("the load ended before {} had had its {} to scale.", workload_, format_duration(within_)),
                "Hold the peak for longer than 'within'."};
        }
        const Span when{climb.rose, climb.reached.value_or(climb.load.to)};
        auto broken = blocked(evidence, workload, climb, allowed, figures);
        if (!broken) {
            broken =
                never_asked(climb) ? did_not_scale(evidence, workload, climb) : too_slow(evidence, workload, climb);
            broken->by_absence = true;
            const auto strain = evidence.strain(when);
            broken->excuse =
                strain.only_if(strain.saturated || (climb.reached && strain.explains(when.length(), within_)));
            for (const auto& name : climb.loads) {
                if (evidence.fell_short(name))
                    broken->excuse = evidence.strain(climb.load, evidence.load(name).value());
            }
        }
        broken->when = when;
        broken->condition = workload_ + " was short of pods";
        return *broken;
    }

    static bool never_asked(const Climb& climb) { return !climb.decided || climb.asked < climb.to; }

    /// A cause that no strain on the rehearsal could explain.
    std::optional<Broken> blocked(const Evidence& evidence, const Workload& workload, const Climb& climb, Span allowed,
                                  Figures& figures) const {
        if (const auto complaint = complaint_of(workload, allowed); !complaint.empty()) {
            return Broken{
                .cause = "autoscaler_failed",
                .summary = fmt::format("the HPA could not scale {}. {}", workload_, complaint),
                .fixes = {
                    {.advice =
                         "Mend what the HPA names: its metric, the pods' resource requests, or a second autoscaler."}}};
        }
        if (never_asked(climb))
            return climb.asked < workload.max_replicas() ? misread_target(evidence, workload, climb.asked, figures)
                                                         : std::nullopt;
        const auto* obstacle = obstacle_to(evidence, workload, allowed);
        if (obstacle == nullptr) return waited_for_nodes(evidence, workload, climb);
        return Broken{
            .cause = "no_room_to_scale",
            .summary = fmt::format("the HPA asked for {} of {}, but they found no room. {}: {}",
                                   counted(climb.asked, "pod"), workload_, obstacle->reason, obstacle->message),
            .fixes = {{.advice = "Leave room in quotas and on nodes for maximum replicas plus surge."}}};
    }

    /// If the pods would have been in time but for that.
    std::optional<Broken> waited_for_nodes(const Evidence& evidence, const Workload& workload,
                                           const Climb& climb) const {
        const Span took{climb.rose, climb.reached.value_or(climb.load.to)};
        const auto wait = wait_for_nodes(workload, took);
        if (!wait || took.length() - wait->length > within_) return std::nullopt;
        return Broken{.cause = "waited_for_nodes",
                      .summary = fmt::format("{} from {}, so it did not have {} within {}.",
                                             node_wait_in_words(*wait, workload_), evidence.moment(wait->from),
                                             counted(climb.to, "Ready pod"), format_duration(within_)),
                      .fixes = {more_room(evidence, *wait)}};
    }

    Broken did_not_scale(const Evidence& evidence, const Workload& workload, const Climb& climb) const {
        const auto autoscaler = evidence.autoscaler_of(workload_);
        return {.cause = "did_not_scale",
                .summary = fmt::format("the HPA never asked for more than {} of {}: {}.", counted(climb.asked, "pod"),
                                       workload_, highest_metrics(workload, climb.load)),
                .fixes = {climb.asked == workload.max_replicas()
                              ? Fix{autoscaler, Setting::max_replicas, climb.asked, climb.to, Bound::at_least}
                              : Fix{.object = autoscaler,
                                    .setting = Setting::autoscaler_target,
                                    .advice = "Lower the HPA's target, or scale on a metric that this load moves."}}};
    }

    Broken too_slow(const Evidence& evidence, const Workload& workload, const Climb& climb) const {
        Broken broken{
            .cause = "scaled_too_slowly",
            .summary = climb.reached
                           ? fmt::format("{} took {} to go from {} to {} Ready pods (limit {}).", workload_,
                                         format_duration(*climb.reached - climb.rose), climb.from, climb.to,
                                         format_duration(within_))
                           : fmt::format("{} never had the {} Ready pods that the HPA asked for.", workload_, climb.to),
            .fixes = {{.object = evidence.autoscaler_of(workload_),
                       .setting = Setting::min_replicas,
                       .from = workload.autoscaler.back()->min,
                       .advice = "Start from more replicas, lower the HPA's target, or shorten the pods' start-up."}},
            .details = {fmt::format("The HPA first acted {} after the load rose.",
                                    format_duration(*climb.decided - climb.rose))}};
        if (const auto wait = wait_for_nodes(workload, {climb.rose, climb.reached.value_or(climb.load.to)}))
            broken.details.push_back(fmt::format("Besides, {}.", node_wait_in_words(*wait, workload_)));
        const auto troubled = std::ranges::find_if(
            workload.pods, [](const Pod& pod) { return !pod.ready && !pod.last->trouble.empty(); });
        if (troubled != workload.pods.end())
            broken.details.push_back(fmt::format("{}: {}", troubled->name(), troubled->last->trouble));
        return broken;
    }

    // A rollout moves every connection, so only the time before one counts: from the first new pod, if it comes early.
    static Span before_rollouts(const Workload& workload, const Climb& climb) {
        Span span{*climb.reached, climb.load.to};
        for (const Span rollout : workload.rollouts) {
            if (rollout.to > climb.rose) span.to = std::min(span.to, rollout.from);
        }
        if (span.to == climb.load.to || span.length() >= time_to_spread) return span;
        span.from = std::min(span.from, span.to);
        for (const auto& pod : workload.pods) {
            if (pod.appeared > climb.rose && pod.ready) span.from = std::min(span.from, *pod.ready);
        }
        return span;
    }

    // The new pods' part of all the time that pods spent Ready.
    static double fair_share(const Workload& workload, const Climb& climb, Span span) {
        Duration of_new{};
        Duration of_all{};
        for (const auto& pod : workload.pods) {
            if (!pod.ready) continue;
            const auto time_ready = span.shared_with({*pod.ready, pod.terminating.value_or(span.to)});
            of_all += time_ready;
            if (pod.appeared > climb.rose) of_new += time_ready;
        }
        return ratio(of_new.count(), of_all.count()).value_or(0);
    }

    // Did the new pods take load?
    Outcome spread(const Workload& workload, const Climb& climb, Figures& figures) const {
        const Span span = before_rollouts(workload, climb);
        const double fair = fair_share(workload, climb, span);
        if (fair == 0) {
            return Doubt{"load_too_short", "no new pod had time to take load before a rollout, or the end of the load.",
                         "Hold the peak for longer, and roll out later."};
        }
        double taken = 0;
        double all = 0;
        for (const auto& pod : workload.pods) {
            const double requests = pod.answers(span, false).total();
            all += requests;
            taken += pod.appeared > climb.rose ? requests : 0;
        }
        Held held{.summary = fmt::format("{} to {} pods in {} (limit {})", climb.from, climb.to,
                                         format_duration(*climb.reached - climb.rose), format_duration(within_)),
                  .exposure = {climb.to - climb.from, 1, "pod", "added"},
                  .time_limit = within_};
        if (all == 0) {
            held.not_shown = {{"pods_unnamed", "whether the new pods took load, as no answer named its pod"}};
            return held;
        }
        figures.evidence["new_pods_share"] = taken / all;
        held.summary += fmt::format("; new pods then took {} of requests", format_share(taken / all));
        if (taken / all >= fair * least_fair_share) return held;
        const auto summary = fmt::format("{}, where their fair share is {}.", held.summary, format_share(fair));
        if (span.length() < time_to_spread)
            return Doubt{"load_too_short", summary, "Hold the peak for longer.", {}, span};
        return Broken{.cause = "new_pods_idle",
                      .summary = summary,
                      .fixes = {{.advice = "Give callers' connections a lifetime, so that they move to new pods."}},
                      .when = span,
                      .condition = "load stayed on the old pods of " + workload_,
                      .by_absence = true};
    }

    std::string workload_;
    Duration within_{};
    std::optional<std::int64_t> to_;
    std::string load_;
    bool if_needed_ = false;
};

}  // namespace

std::unique_ptr<Check> make_scales_out() {
    return std::make_unique<ScalesOut>();
}

}  // namespace peakproof
