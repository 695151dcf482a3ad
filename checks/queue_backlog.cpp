#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/series.hpp"

namespace peakproof {
namespace {

class QueueBacklog : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("backlog", backlog_, "How many items wait.");
        fields.optional("oldest", oldest_, "The oldest item's age, in seconds.");
        fields.optional("workload", workload_, "The workers, for `max_per_worker`.", "workload");
        fields.optional("max", most_, "The most items that may wait.");
        fields.optional("max_per_worker", most_per_worker_, "The same, for each Ready worker.");
        fields.optional("max_age", longest_, "The limit on `oldest`.");
        fields.optional("drains_within", drains_within_, "How soon after the load the queue must be empty.");
        fields.demand(most_ || most_per_worker_ || longest_ || drains_within_, "max", "give at least one limit");
        fields.demand(workload_.empty() != most_per_worker_.has_value(), "max_per_worker",
                      "`max_per_worker` and `workload` go together");
        fields.demand(oldest_.has_value() == longest_.has_value(), "max_age", "`max_age` and `oldest` go together");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        backlog_.declare(scenario, needs);
        if (oldest_) oldest_->declare(scenario, needs);
        needs.queues.insert(backlog_.observer());
        needs.drain = std::max({needs.drain, Duration(1s), drains_within_.value_or(0s), longest_.value_or(0s)});
    }

    CheckResult judge(const Run& run) const override {
        auto result = answering("Is queued work finished in time?", {backlog_.observer()}, examine(run.history));
        if (oldest_) result.observers.push_back(oldest_->observer());
        return result;
    }

private:
    Series per_worker(const History& history, const Series& backlog) const {
        const auto ready = ready_series(history, workload_);
        Series series;
        for (const auto& point : backlog.within(timeline(history)))
            series.add(point.at, point.value / std::max(1.0, ready.at(point.at)));
        return series;
    }

    CheckResult examine(const History& history) const {
        const Span whole = timeline(history);
        const auto backlog = gauge_series(history, backlog_.observer());
        const auto waiting = backlog.spans_where(whole, [](double items) { return items > 0; });
        if (waiting.empty())
            return {.cause = "no_backlog_seen",
                    .summary = "nothing was ever seen to wait.",
                    .fix = "See that the query is right, or send more work."};
        CheckResult result{.status = Status::pass};
        std::vector<std::string> parts;
        const auto fail = [&](const char* cause, Span when) {
            if (result.status == Status::pass)
                result = {.status = Status::fail,
                          .cause = cause,
                          .fix = "Add workers, or let them scale sooner.",
                          .evidence = result.evidence,
                          .when = when};
        };
        const auto weigh = [&](const char* what, const char* key, const Series& series, std::optional<double> limit,
                               const char* cause) {
            const double peak = series.highest(whole).value;
            result.evidence[key] = peak;
            parts.push_back(
                fmt::format("{} peaked at {:.4g}{}", what, peak, limit ? fmt::format(" (limit {:g})", *limit) : ""));
            const auto above = series.spans_where(whole, [&](double value) { return value > limit.value_or(value); });
            if (!above.empty()) fail(cause, {above.front().from, above.back().to});
        };
        weigh("the backlog", "peak", backlog, most_, "backlog_above_limit");
        if (most_per_worker_)
            weigh("for each worker it", "peak_per_worker", per_worker(history, backlog), most_per_worker_,
                  "backlog_above_limit");
        if (oldest_)
            weigh("the oldest item's seconds", "peak_age_s", gauge_series(history, oldest_->observer()),
                  to_seconds(*longest_), "lag_above_limit");
        if (drains_within_) {
            const auto ended = load_span(history).value_or(whole).to;
            const auto took = std::max(Duration{}, waiting.back().to - ended);
            const bool empty = backlog.at(whole.to) == 0;
            parts.push_back(fmt::format("it {} {} (limit {})", empty ? "drained in" : "had not drained after",
                                        format_duration(took), format_duration(*drains_within_)));
            if (took > *drains_within_) fail("slow_drain", {ended, ended + took});
            if (!empty && result.status == Status::pass)
                result = {.cause = "drain_not_seen", .fix = "Run again, to the end."};
        }
        if (result.status == Status::pass && oldest_ && result.evidence.at("peak_age_s").to_number<double>() <= 0)
            result = {.cause = "age_not_seen",
                      .fix = "Work waited and yet had no age: see that `oldest` reads the same queue."};
        result.summary = fmt::format("{}{}", fmt::join(parts, "; "), result.status == Status::pass ? "" : ".");
        if (result.when) {
            if (const auto strain = strain_during(history, *result.when); strain.saturated) excuse(result, strain);
        }
        return result;
    }

    Gauge backlog_;
    std::optional<Gauge> oldest_;
    std::string workload_;
    std::optional<double> most_, most_per_worker_;
    std::optional<Duration> longest_, drains_within_;
};

}  // namespace

std::unique_ptr<Check> make_queue_backlog() {
    return std::make_unique<QueueBacklog>();
}

}  // namespace peakproof
