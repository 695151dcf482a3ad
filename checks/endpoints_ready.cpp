#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/series.hpp"
#include "checks/facts/workloads.hpp"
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

    CheckResult judge(const Run& run) const override {
        return answering("Is there always capacity to answer?", {}, examine(run));
    }

private:
    CheckResult examine(const Run& run) const {
        const auto ready = endpoint_series(run.history, service_);
        const Span whole = timeline(run.history);
        const Span judged{whole.from + from_, load_span(run.history).value_or(whole).to};
        if (ready.empty() || judged.length() <= 0s)
            return {.cause = "nothing_to_judge",
                    .summary = fmt::format("{} had no endpoint, or the load had ended by then.", service_),
                    .fix = "See that the Service's name and `from` are right."};
        const auto lowest = std::llround(ready.lowest(judged).value);
        const auto usual = std::llround(ready.highest(judged).value);
        const auto shortages =
            ready.spans_where(judged, [&](double count) { return count < static_cast<double>(least_); });
        const json::object evidence{{"lowest", lowest}, {"highest", usual}};
        if (shortages.empty())
            return {.status = Status::pass,
                    .summary = fmt::format("{} kept at least {} of {} ready (limit {})", service_, lowest,
                                           counted(usual, "endpoint"), least_),
                    .evidence = evidence};

        Duration short_for{};
        for (const Span span : shortages) short_for += span.length();
        auto result = blame(run.history, shortages.front(), judged, lowest);
        result.status = Status::fail;
        result.summary =
            fmt::format("{} was short of ready endpoints for {} from {}: {} of {} were left (limit {}).", service_,
                        format_duration(short_for), moment(run.history, shortages.front().from), lowest, usual, least_);
        result.when = Span{shortages.front().from, shortages.back().to};
        result.condition = service_ + " was short of endpoints";
        result.evidence = evidence;
        result.evidence["short_s"] = seconds_json(short_for);
        for (const auto& [name, load] : run.scenario.load) {
            if (!load.http) continue;
            const auto seconds = load_seconds(run.history, name);
            const auto meanwhile = merged(seconds_within(seconds, *result.when));
            result.details.push_back(fmt::format(
                "Meanwhile {} of {} of {} failed, and p99 was {}.", format_count(meanwhile.failed),
                counted(meanwhile.scheduled, "request"), name, format_duration(meanwhile.latency.percentile(99))));
        }
        // A starved host makes pods late and probes time out, but takes no pod away.
        const bool by_slowness = result.cause == "capacity_late" || result.cause == "pods_unready";
        if (const auto strain = strain_during(run.history, result.when->widened(5s, 0s));
            by_slowness && strain.saturated)
            excuse(result, strain);
        return result;
    }

    CheckResult blame(const History& history, Span shortage, Span judged, std::int64_t lowest) const {
        if (shortage.from == judged.from)
            return {
                .cause = "capacity_late",
                .fix = "Scale ahead of the peak, on a schedule or by a higher minimum, or shorten the pods' start-up."};
        const auto workloads = workloads_of(history);
        const auto left_then = [&](const Pod* pod) {
            const auto left = pod->terminating ? pod->terminating : pod->gone;
            return left && Span{shortage.from, shortage.from}.widened(3s, 1s).contains(*left);
        };
        if (std::ranges::none_of(pods_behind(history, workloads, service_), left_then))
            return {.cause = "pods_unready",
                    .fix =
                        "The pods stayed but failed readiness. Keep what they share out of that probe, and degrade "
                        "instead."};
        return {.cause = lowest == 0 ? "endpoints_empty" : "capacity_lost",
                .fix = "Spread the pods over nodes and zones, with enough that the rest carry the load."};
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
