#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/work.hpp"

namespace peakproof {
namespace {

class ScalesFromZero : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "Workers that rest at zero replicas.", "workload");
        source_.describe(fields);
        fields.required("within", within_, "How soon after the first message the first must be done.");
        fields.required("returns_within", returns_within_, "How soon after the last is done it must be at zero again.");
        source_.demand_whole(fields);
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        source_.declare(scenario, needs);
        needs.from_zero.insert(workload_);
        needs.scale_in.insert(workload_);
        needs.drain = std::max(needs.drain, 2 * within_ + returns_within_);
    }

    CheckResult judge(const Run& run) const override {
        return answering("Does it wake in time, and go back to sleep?", source_.observers(), examine(run.history));
    }

private:
    CheckResult examine(const History& history) const {
        const Span whole = timeline(history);
        const auto work = work_of(history, source_);
        const auto desired = desired_series(history, workload_);
        const auto pressed = work.waiting.spans_where(whole, [](double waiting) { return waiting > 0; });
        if (pressed.empty() || desired.empty() || desired.at(std::min(whole.from, pressed.front().from)) > 0)
            return {.cause = "not_from_zero",
                    .summary = fmt::format("no work arrived while {} was at zero.", workload_),
                    .fix = "Let its minimum be 0, and send it work."};
        const auto arrived = pressed.front().from;
        const auto progress = work.done.spans_where(
            {arrived, whole.to}, [before = work.done.at(arrived)](double done) { return done > before; });
        const auto woke = (progress.empty() ? whole.to : progress.front().from) - arrived;
        const auto awake = desired.spans_where(whole, [](double replicas) { return replicas > 0; });
        const auto slept = std::max(Duration{}, (awake.empty() ? whole.to : awake.back().to) - pressed.back().to);
        const bool asleep = !awake.empty() && desired.at(whole.to) == 0;

        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format("from the first message to the first done took {}{} (limit {}); {}",
                                   progress.empty() ? "over " : "", format_duration(woke), format_duration(within_),
                                   asleep ? fmt::format("it was back at zero {} after the last (limit {})",
                                                        format_duration(slept), format_duration(returns_within_))
                                          : "it did not return to zero"),
            .evidence = {{"first_done_s", progress.empty() ? json::value() : seconds_json(woke)},
                         {"returned_s", asleep ? seconds_json(slept) : json::value()}}};
        if (woke <= within_ && asleep && work.waiting.at(whole.to) > 0)
            return {.cause = "backlog_not_drained",
                    .summary = fmt::format("{} went back to zero while work still waited.", workload_),
                    .fix = "See that its trigger stays active until the last item is done."};
        if (woke <= within_ && slept <= returns_within_ && asleep && !progress.empty()) return result;
        result.summary += '.';
        result.status = woke > within_ || slept > returns_within_ ? Status::fail : Status::inconclusive;
        if (woke > within_) {
            result.cause = "cold_start_too_slow";
            result.fix = "Shorten the pods' start-up or the polling interval, or keep a minimum of 1.";
            result.when = Span{arrived, arrived + woke};
            result.condition = workload_ + " was starting from zero";
            if (const auto strain = strain_during(history, *result.when); strain.explains(woke, within_))
                excuse(result, strain);
        } else {
            result.cause = result.status == Status::fail ? "did_not_return_to_zero" : "scale_in_not_seen";
            result.fix = "Shorten the cooldown, or see what keeps a trigger active.";
        }
        return result;
    }

    std::string workload_;
    WorkSource source_;
    Duration within_{};
    Duration returns_within_{};
};

}  // namespace

std::unique_ptr<Check> make_scales_from_zero() {
    return std::make_unique<ScalesFromZero>();
}

}  // namespace peakproof
