#include <fmt/ranges.h>

#include "checks/facts/calls.hpp"
#include "checks/facts/load.hpp"
#include "support/text.hpp"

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

    CheckResult judge(const Run& run) const override {
        return answering("Do retries stay modest when a dependency fails?", {}, examine(run));
    }

private:
    static constexpr std::chrono::seconds stretch{3};

    CheckResult examine(const Run& run) const {
        const auto seconds = without_idle(load_seconds(run.history, load_));
        const auto per_request = [&](Span span) {
            return ratio(calls_to(run.history, service_, span).requests,
                         sum_of(seconds_within(seconds, span.widened(-500ms, -500ms)), &LoadWindow::sent));
        };
        std::optional<Span> faults;
        for (const auto& fault : run.scenario.faults) {
            if (const auto span = fault_span(run.history, fault.name)) extend(faults, *span);
        }
        const auto calm = seconds.empty() || !faults
                              ? 0s
                              : std::chrono::floor<std::chrono::seconds>(faults->from - seconds.front().start - 500ms);
        const double usual = calm >= 2s ? per_request({seconds.front().start, seconds.front().start + calm}) : 0;
        if (usual == 0)
            return {.cause = "no_baseline",
                    .summary = fmt::format("{} got no calls in a calm stretch before a fault.", service_),
                    .fix = "Let the load run for 3 s or more before the first fault, and see that it leads to calls."};
        double worst = 0;
        Duration raised_until = faults->to;
        for (const auto& second : seconds_within(seconds, {faults->from, seconds.back().start - stretch + 2s})) {
            const double amplification = per_request({second.start, second.start + stretch}) / usual;
            worst = std::max(worst, amplification);
            if (amplification > 1.5) raised_until = std::max(raised_until, second.start + 1s);
        }
        if (worst == 0)
            return {.cause = "no_calls",
                    .summary = "no call was seen once the fault began.",
                    .fix = "End the load's last stage with 'until: faults_done'."};
        // Not a black_hole, which only holds calls unless the caller gives up first.
        const auto fails_calls = [&](const FaultEntry& fault) {
            return fault.part->target() == "the Service " + service_ &&
                   (fault.type == "errors" || fault.type == "resets");
        };
        if (worst <= 1.5 && calls_to(run.history, service_, *faults).rejected == 0 &&
            std::ranges::none_of(run.scenario.faults, fails_calls))
            return {.cause = "no_call_failed",
                    .summary = fmt::format("no fault made a call to {} fail, so nothing had to be retried.", service_),
                    .fix = "Put a throttle, errors or resets on that Service."};
        const auto recovery = raised_until - faults->to;
        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format("calls to {} rose to {:.1f} times the usual for each request (limit {:g}), and were "
                                   "back {} after the fault",
                                   service_, worst, limit_, format_duration(recovery)),
            .evidence = {
                {"amplification", worst}, {"usual_calls_per_request", usual}, {"recovery_s", seconds_json(recovery)}}};
        if (worst <= limit_) return result;
        result.status = Status::fail;
        result.cause = "retry_storm";
        result.summary += '.';
        result.fix = "Bound the retries, back off with jitter, and honour Retry-After.";
        result.when = Span{faults->from, raised_until};
        result.condition = "retries flooded " + service_;
        return result;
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
