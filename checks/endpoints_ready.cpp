#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class EndpointsReady : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "The Service.", "service");
        fields.optional("at_least", least_, "How many of its endpoints must be ready. Default: 1.");
        fields.optional("from", from_,
                        "From this long into the load, such as when the peak arrives. Default: its start.");
        fields.demand(least_ >= 1, "at_least", "must be at least 1");
    }

    std::string question() const override { return "Is there always capacity to answer?"; }

    std::vector<NotShown> traffic_unseen(const Scenario& scenario) const {
        const auto goes_there = [&](const Load& load) {
            return load.http && target_service(scenario, *load.http) == service_;
        };
        if (std::ranges::any_of(std::views::values(scenario.load), goes_there)) return {};
        return {
            {"traffic_unseen", fmt::format("whether {} got any traffic, as no load goes straight to it", service_)}};
    }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto ready = evidence.ready_endpoints(service_);
        if (!ready) return ready.error();
        const auto load = evidence.load_span();
        if (!load) return load.error();
        const Span judged{evidence.timeline().from + from_, load->to};
        if (judged.length() <= 0s)
            return Doubt{"nothing_to_judge", "the load had ended by `from`.", "Give an earlier `from`."};
        evidence.narrow_to(judged);
        const auto lowest = std::llround(ready->lowest(judged).value);
        const auto usual = std::llround(ready->highest(judged).value);
        const auto shortages =
            ready->spans_where(judged, [&](double count) { return count < static_cast<double>(least_); });
        figures.evidence = {{"lowest", lowest}, {"highest", usual}};
        if (shortages.empty())
            return Held{fmt::format("{} kept at least {} of {} ready (limit {})", service_, lowest,
                                    counted(usual, "endpoint"), least_),
                        {judged.length() / 1s, fewest_seconds, "second", "under load",
                         "Hold the load for longer after `from`."},
                        traffic_unseen(evidence.scenario())};

        Duration short_for{};
        for (const Span span : shortages) short_for += span.length();
        figures.evidence["short_s"] = seconds_json(short_for);
        if (const auto pods = evidence.pods_behind(service_))
            figures.exhibit = LostPods{workload_of(*pods->back()), usual, lowest, least_};
        auto broken = blame(evidence, shortages.front(), judged, lowest);
        broken.summary =
            fmt::format("{} was short of ready endpoints for {} from {}: {} of {} were left (limit {}).", service_,
                        format_duration(short_for), evidence.moment(shortages.front().from), lowest, usual, least_);
        broken.when = Span{shortages.front().from, shortages.back().to};
        broken.condition = service_ + " was short of endpoints";
        for (const auto& [name, settings] : evidence.scenario().load) {
            const auto seconds = evidence.load(name);
            if (!settings.http || !seconds) continue;
            const auto meanwhile = merged(seconds_within(*seconds, *broken.when));
            broken.details.push_back(fmt::format(
                "Meanwhile {} of {} of {} failed, and p99 was {}.", format_count(meanwhile.failed),
                counted(meanwhile.scheduled, "request"), name, format_duration(meanwhile.latency.percentile(99))));
        }
        return broken;
    }

private:
    static constexpr std::int64_t fewest_seconds = 3;  ///< For a probe to fail as often as it usually must.
    static constexpr Duration time_to_fail_probes = 5s;
    static constexpr Duration time_to_lose_endpoint = 3s;  ///< From a pod's deletion, with the watch's own lag.

    Broken blame(Evidence& evidence, Span shortage, Span judged, std::int64_t lowest) const {
        const auto pods = evidence.pods_behind(service_).value_or(std::vector<const Pod*>());
        const auto workload =
            pods.empty() ? std::nullopt : std::optional(evidence.object_of(pods.back()->last->workload));
        // A starved host makes pods late and probes time out, but takes no pod away.
        const auto strain = evidence.strain(shortage.widened(time_to_fail_probes, 0s));
        const auto autoscaler = workload ? evidence.autoscaler_of(workload->name) : std::nullopt;
        if (shortage.from == judged.from)
            return {.cause = "capacity_late",
                    .fixes = {{.object = autoscaler ? autoscaler : workload,
                               .setting = autoscaler ? Setting::min_replicas : Setting::replicas,
                               .advice = "Scale ahead of the peak, on a schedule or by a higher minimum, or shorten "
                                         "the pods' start-up."}},
                    .by_absence = true,
                    .excuse = strain.only_if(strain.saturated)};
        const auto left_then = [&](const Pod* pod) {
            const auto left = pod->terminating ? pod->terminating : pod->gone;
            return left && Span{shortage.from, shortage.from}.widened(time_to_lose_endpoint, 1s).contains(*left);
        };
        if (std::ranges::none_of(pods, left_then))
            return {.cause = "pods_unready",
                    .fixes = {{.object = workload,
                               .setting = Setting::readiness_probe,
                               .advice = "The pods stayed but failed readiness. Keep what they share out of that "
                                         "probe, and degrade instead."}},
                    .excuse = strain.only_if(strain.saturated)};
        return {
            .cause = lowest == 0 ? "endpoints_empty" : "capacity_lost",
            .fixes = {{.object = workload,
                       .setting = Setting::topology_spread,
                       .advice = "Spread the pods over nodes and zones, with enough that the rest carry the load."}}};
    }

    std::string service_;
    std::int64_t least_ = 1;
    Duration from_{};
};

}  // namespace

std::unique_ptr<Check> make_endpoints_ready() {
    return std::make_unique<EndpointsReady>();
}

}  // namespace peakproof
