#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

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
        if (!oldest_) return;
        oldest_->age = !oldest_->sidekiq.empty();
        fields.demand(oldest_->celery.empty() && oldest_->rabbitmq_queue.empty(), "oldest",
                      "`celery` and `rabbitmq_queue` give a count, and no age; use `max` or `drains_within`");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        backlog_.declare(scenario, needs);
        if (oldest_) oldest_->declare(scenario, needs);
        needs.queues.insert(backlog_.observer());
        needs.drain = std::max({needs.drain, Duration(1s), drains_within_.value_or(0s), longest_.value_or(0s)});
    }

    std::string question() const override { return "Is queued work finished in time?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const Span whole = evidence.timeline();
        const auto backlog = evidence.gauge(backlog_);
        if (!backlog) return backlog.error();
        const auto load = evidence.load_span();
        if (!load) return load.error();
        const auto waiting = backlog->spans_where(whole, [](double items) { return items > 0; });
        if (waiting.empty())
            return Doubt{"no_backlog_seen", "nothing was ever seen to wait.",
                         "See that the query is right, or send more work."};
        figures.exhibit = slopes_of(*backlog, {waiting.front().from, whole.to});
        Tally tally{whole, figures.evidence};
        tally.weigh("the backlog", "peak", *backlog, most_, "backlog_above_limit");
        if (most_per_worker_) {
            const auto ready = evidence.ready(workload_);
            if (!ready) return ready.error();
            Series each;
            for (const auto& point : backlog->within(whole))
                each.add(point.at, point.value / std::max(1.0, ready->at(point.at)));
            tally.weigh("for each worker it", "peak_per_worker", each, most_per_worker_, "backlog_above_limit");
        }
        if (oldest_) {
            const auto age = evidence.gauge(*oldest_);
            if (!age) return age.error();
            if (tally.weigh("in seconds, the oldest item's age", "peak_age_s", *age, to_seconds(*longest_),
                            "lag_above_limit") <= 0)
                tally.doubt = {"age_not_seen", "",
                               "Work waited and yet had no age: see that `oldest` reads the same queue."};
        }
        if (drains_within_)
            time_the_drain(tally, {load->to, std::max(load->to, waiting.back().to)}, backlog->at(whole.to) == 0);
        return conclusion(evidence, tally, backlog->highest(whole).value);
    }

private:
    struct Tally {
        Span whole;
        json::object& peaks;
        std::vector<std::string> parts;
        std::optional<Broken> broken;  ///< The first.
        std::optional<Doubt> doubt;

        void fail(const char* cause, Span when) {
            if (!broken)
                broken = {
                    .cause = cause, .fixes = {{.advice = "Add workers, or let them scale sooner."}}, .when = when};
        }

        /// Returns its peak.
        double weigh(const char* what, const char* key, const Series& series, std::optional<double> limit,
                     const char* cause) {
            const double peak = series.highest(whole).value;
            peaks[key] = peak;
            parts.push_back(
                fmt::format("{} peaked at {:.4g}{}", what, peak, limit ? fmt::format(" (limit {:g})", *limit) : ""));
            const auto above = series.spans_where(whole, [&](double value) { return value > limit.value_or(value); });
            if (!above.empty()) fail(cause, {above.front().from, above.back().to});
            return peak;
        }
    };

    static BacklogSlopes slopes_of(const Series& backlog, Span span) {
        const auto peak = backlog.highest(span);
        const auto low = backlog.lowest({peak.at, span.to});
        const auto slope = [](double items, Duration took) { return items / to_seconds(std::max<Duration>(took, 1s)); };
        return {slope(peak.value, peak.at - span.from), slope(peak.value - low.value, low.at - peak.at)};
    }

    void time_the_drain(Tally& tally, Span draining, bool empty) const {
        tally.parts.push_back(fmt::format("it {} {} (limit {})", empty ? "drained in" : "had not drained after",
                                          format_duration(draining.length()), format_duration(*drains_within_)));
        if (draining.length() > *drains_within_) tally.fail("slow_drain", draining);
        if (!empty) tally.doubt = {"drain_not_seen", "", "Run again, to the end."};
    }

    Outcome conclusion(Evidence& evidence, Tally& tally, double peak) const {
        const auto summary = fmt::to_string(fmt::join(tally.parts, "; "));
        if (auto& broken = tally.broken) {
            const auto strain = evidence.strain(*broken->when);
            broken->summary = summary + '.';
            broken->excuse = strain.only_if(strain.saturated);
            return *broken;
        }
        if (tally.doubt) return Doubt{tally.doubt->cause, summary + '.', tally.doubt->remedy};
        Held held{summary, {std::llround(std::ceil(peak)), 1, "item", "waiting at once"}};
        double offered = peak;
        for (const auto& name : std::views::keys(evidence.scenario().load)) {
            if (const auto seconds = evidence.load(name))
                offered += static_cast<double>(sum_of(*seconds, &LoadWindow::sent));
        }
        const auto bites = [&](std::optional<double> limit) { return limit && *limit <= out_of_reach * offered; };
        if (bites(most_) || bites(most_per_worker_)) return held;
        if (!longest_ && !drains_within_) return cannot_break(fmt::format("the load came to {:.0f} items", offered));
        held.time_limit = std::min(longest_.value_or(Duration::max()), drains_within_.value_or(Duration::max()));
        return held;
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
