#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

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

    std::string question() const override { return "Does your own figure stay within its bounds?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto series = evidence.gauge(gauge_);
        if (!series) return series.error();
        Span span = evidence.timeline();
        if (at_end_) span.from = span.to;
        const double lowest = series->lowest(span).value;
        const double highest = series->highest(span).value;
        const auto outside = series->spans_where(
            span, [&](double value) { return value < least_.value_or(value) || value > most_.value_or(value); });
        figures.evidence = {{"lowest", lowest}, {"highest", highest}};
        const auto summary = fmt::format(
            "{} was {} (limit{}{})", gauge_.query(),
            lowest == highest ? fmt::format("{:g}", lowest) : fmt::format("from {:g} to {:g}", lowest, highest),
            least_ ? fmt::format(" at least {:g}", *least_) : "", most_ ? fmt::format(" at most {:g}", *most_) : "");
        if (outside.empty()) {
            Held held{summary, {evidence.timeline().length() / 1s, 1, "second", "watched"}};
            if (series->within(evidence.timeline()).size() == 1)
                held.not_shown = {{"figure_never_moved", "that the load can move this figure, which never changed"}};
            return held;
        }
        return Broken{
            .cause = "out_of_bounds",
            .summary = fmt::format("{}, and out of bounds from {}.", summary, evidence.moment(outside.front().from)),
            .fixes = {{.advice = "Find what changed at that moment on the report's timeline."}},
            .when = Span{outside.front().from, outside.back().to}};
    }

private:
    Gauge gauge_;
    std::optional<double> least_, most_;
    bool at_end_ = false;
};

}  // namespace

std::unique_ptr<Check> make_expression() {
    return std::make_unique<Expression>();
}

}  // namespace peakproof
