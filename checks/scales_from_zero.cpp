#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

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

    std::string question() const override { return "Does it wake in time, and go back to sleep?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const Span whole = evidence.timeline();
        const auto work = evidence.work(source_);
        if (!work) return work.error();
        const auto desired = evidence.desired(workload_);
        if (!desired) return desired.error();
        const auto pressed = work->waiting.spans_where(whole, [](double waiting) { return waiting > 0; });
        if (pressed.empty() || desired->at(whole.from) > 0)
            return Doubt{"not_from_zero", fmt::format("no work arrived while {} was at zero.", workload_),
                         "Let its minimum be 0, and send it work."};
        const auto arrived = pressed.front().from;
        const auto progress = work->done.spans_where(
            {arrived, whole.to}, [before = work->done.at(arrived)](double done) { return done > before; });
        const auto woke = (progress.empty() ? whole.to : progress.front().from) - arrived;
        const auto awake = desired->spans_where(whole, [](double replicas) { return replicas > 0; });
        const auto slept = std::max(Duration{}, (awake.empty() ? whole.to : awake.back().to) - pressed.back().to);
        const bool asleep = !awake.empty() && desired->at(whole.to) == 0;
        figures.evidence = {{"first_done_s", progress.empty() ? json::value() : seconds_json(woke)},
                            {"returned_s", asleep ? seconds_json(slept) : json::value()}};
        const auto summary =
            fmt::format("from the first message to the first done took {}{} (limit {}); {}",
                        progress.empty() ? "over " : "", format_duration(woke), format_duration(within_),
                        asleep ? fmt::format("it was back at zero {} after the last (limit {})", format_duration(slept),
                                             format_duration(returns_within_))
                               : "it did not return to zero");
        if (woke > within_) return slow_start(evidence, summary + '.', {arrived, arrived + woke});
        if (asleep && work->waiting.at(whole.to) > 0)
            return Doubt{"backlog_not_drained", fmt::format("{} went back to zero while work still waited.", workload_),
                         "See that its trigger stays active until the last item is done."};
        const std::string cool_sooner = "Shorten the cooldown, or see what keeps a trigger active.";
        if (slept > returns_within_)
            return Broken{.cause = "did_not_return_to_zero",
                          .summary = summary + '.',
                          .fixes = {{.advice = cool_sooner}},
                          .by_absence = true};
        if (!asleep || progress.empty()) return Doubt{"scale_in_not_seen", summary + '.', cool_sooner};
        return Held{.summary = summary,
                    .exposure = {std::ssize(awake), 1, "start", "from zero"},
                    .time_limit = std::min(within_, returns_within_)};
    }

private:
    Broken slow_start(const Evidence& evidence, std::string summary, Span when) const {
        const auto strain = evidence.strain(when);
        return {.cause = "cold_start_too_slow",
                .summary = std::move(summary),
                .fixes = {{.object = evidence.autoscaler_of(workload_),
                           .setting = Setting::min_replicas,
                           .advice = "Shorten the pods' start-up or the polling interval, or keep a minimum of 1."}},
                .when = when,
                .condition = workload_ + " was starting from zero",
                .by_absence = true,
                .excuse = strain.only_if(strain.explains(when.length(), within_))};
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
