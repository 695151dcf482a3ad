#include <fmt/ranges.h>

#include "checks/facts/series.hpp"
#include "checks/verdict.hpp"

namespace peakproof {
namespace {

class Expression : public Check {
public:
    void describe(Fields& fields) override {
        gauge_.describe(fields);
        fields.optional("min", least_, "The lowest that it may be.");
        fields.optional("max", most_, "The highest that it may be.");
        fields.optional("at_end", at_end_, "Judge only its last value. Default: every value, read each second.");
        fields.demand(least_ || most_, "max", "give `min`, `max` or both");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        gauge_.declare(scenario, needs);
        if (at_end_) needs.drain = std::max<Duration>(needs.drain, 1s);
    }

    CheckResult judge(const Run& run) const override {
        return answering("Does your own figure stay within its bounds?", {gauge_.observer()}, examine(run.history));
    }

private:
    CheckResult examine(const History& history) const {
        const auto series = gauge_series(history, gauge_.observer());
        Span span = timeline(history);
        if (at_end_) span.from = span.to;
        if (series.within(span).empty())
            return {.cause = "observer_blind",
                    .summary = "it never gave a value.",
                    .fix = "See that the query gives one number."};
        const double lowest = series.lowest(span).value;
        const double highest = series.highest(span).value;
        const auto outside = series.spans_where(
            span, [&](double value) { return value < least_.value_or(value) || value > most_.value_or(value); });
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format("{} was {} (limit{}{})", gauge_.query(),
                                                  lowest == highest ? fmt::format("{:g}", lowest)
                                                                    : fmt::format("from {:g} to {:g}", lowest, highest),
                                                  least_ ? fmt::format(" at least {:g}", *least_) : "",
                                                  most_ ? fmt::format(" at most {:g}", *most_) : ""),
                           .evidence = {{"lowest", lowest}, {"highest", highest}}};
        if (outside.empty()) return result;
        result.status = Status::fail;
        result.cause = "out_of_bounds";
        result.summary += fmt::format(", and out of bounds from {}.", moment(history, outside.front().from));
        result.fix = "Find what changed at that moment on the report's timeline.";
        result.when = Span{outside.front().from, outside.back().to};
        return result;
    }

    Gauge gauge_;
    std::optional<double> least_, most_;
    bool at_end_ = false;
};

}  // namespace

std::unique_ptr<Check> make_expression() {
    return std::make_unique<Expression>();
}

}  // namespace peakproof
