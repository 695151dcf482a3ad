#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

class RetryAmplification : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "The HTTP Service that a fault troubles.", "service");
        fields.required("load", load_, "The load whose requests lead to calls to it.", "load");
        fields.optional("max", limit_, "How many times the usual calls a request may make during a fault. Default: 3.");
        fields.demand(limit_ > 1, "max", "must be above 1");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        if (scenario.faults.empty()) throw BadInput("it needs a fault, to make calls fail");
        needs.count_calls_to(service_);
        needs.after_faults = std::max<Duration>(needs.after_faults, 2 * stretch);
    }

    std::string question() const override { return "Do retries stay modest when a dependency fails?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto seconds = evidence.load(load_);
        if (!seconds) return seconds.error();
        const auto per_request = [&](Span span) -> std::optional<double> {
            const auto calls = evidence.calls(service_, span);
            const auto sent = sum_of(seconds_within(*seconds, span.widened(-500ms, -500ms)), &LoadWindow::sent);
            return calls && sent > 0 ? std::optional(ratio(calls->requests, sent).value()) : std::nullopt;
        };
        std::optional<Span> faults;
        for (const auto& fault : evidence.scenario().faults) {
            if (const auto span = evidence.fault(fault.name)) extend(faults, *span);
        }
        const Duration start = seconds->front().start;
        const auto calm = faults ? std::chrono::floor<std::chrono::seconds>(faults->from - start - 500ms) : 0s;
        const double usual = calm >= shortest_calm ? per_request({start, start + calm}).value_or(0) : 0;
        if (usual == 0)
            return Doubt{"no_baseline", fmt::format("{} got no calls in a calm stretch before a fault.", service_),
                         "Let the load run for 3 s or more before the first fault, and see that it leads to calls."};
        double worst = 0;
        Duration raised_until = faults->to;
        for (const auto& second : seconds_within(*seconds, {faults->from, seconds->back().start - stretch + 2s})) {
            const double amplification = per_request({second.start, second.start + stretch}).value_or(0) / usual;
            worst = std::max(worst, amplification);
            if (amplification > raised) raised_until = std::max(raised_until, second.start + 1s);
        }
        if (worst == 0) return Doubt{"no_calls", "no call was seen once the fault began.", hold_through_faults};
        const auto failed = calls_failed(evidence, *faults, worst > raised);
        if (failed == 0 && worst <= limit_)
            return Doubt{"no_call_failed",
                         fmt::format("no fault made a call to {} fail, so nothing had to be retried.", service_),
                         "Put a throttle, errors or resets on that Service."};
        const auto recovery = raised_until - faults->to;
        figures.evidence = {
            {"amplification", worst}, {"usual_calls_per_request", usual}, {"recovery_s", seconds_json(recovery)}};
        const auto summary = fmt::format(
            "calls to {} rose to {:.1f} times the usual for each request (limit {:g}), and were back {} after the "
            "fault",
            service_, worst, limit_, format_duration(recovery));
        if (worst > limit_)
            return Broken{.cause = "retry_storm",
                          .summary = summary + '.',
                          .fixes = {{.advice = "Bound the retries, back off with jitter, and honour Retry-After."}},
                          .when = Span{faults->from, raised_until},
                          .condition = "retries flooded " + service_};
        if (limit_ >= beyond_any_client) return cannot_break(fmt::format("it allows {:g} times the calls", limit_));
        return Held{
            summary,
            {failed, fewest_failed, "call", "that a fault could fail", "Send more load, or make the fault harsher."},
            evidence.most_calls_cross(service_)};
    }

private:
    static constexpr std::chrono::seconds stretch{3};  ///< Evens out calls that fall just past a second's edge.
    static constexpr std::chrono::seconds shortest_calm{2};
    static constexpr double raised = 1.5;  ///< Halfway to one retry for each call, and well above the noise.
    static constexpr std::int64_t fewest_failed = 10;  ///< Retries of fewer are lost among the calls that succeed.
    static constexpr double beyond_any_client = 1000;  ///< A call each millisecond, for a request that lasts a second.

    // A black_hole only holds calls, so it counts only where they rose.
    std::int64_t calls_failed(Evidence& evidence, Span faults, bool calls_rose) const {
        const auto all = evidence.calls(service_, faults).value_or(Calls{});
        std::int64_t failed = calls_rose ? all.requests : all.rejected;
        for (const auto& fault : evidence.scenario().faults) {
            const auto span = evidence.fault(fault.name);
            if (span && fault.part->fails_calls() && fault.part->target() == FaultTarget{ObjectRef::service(service_)})
                failed = std::max(failed, evidence.calls(service_, *span).value_or(Calls{}).requests);
        }
        return failed;
    }

    std::string service_;
    std::string load_;
    double limit_ = 3;
};

}  // namespace

std::unique_ptr<Check> make_retry_amplification() {
    return std::make_unique<RetryAmplification>();
}

}  // namespace peakproof
