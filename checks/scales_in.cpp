#include <ranges>

#include <fmt/ranges.h>

#include "checks/draining.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class ScalesIn : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The autoscaled workload.", "workload");
        fields.required("load", load_, "The load that made it scale out.", "load");
        fields.required("within", within_,
                        "How soon after that load falls from its peak it must be back where it began.");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override {
        needs.scale_in.insert(workload_);
        needs.drain = std::max(needs.drain, within_);
    }

    std::string question() const override { return "Does capacity shrink again, with nothing lost?"; }

    Outcome judge(Evidence& evidence, Figures& /*figures*/) const override {
        const auto desired = evidence.desired(workload_);
        if (!desired) return desired.error();
        auto outcome = examine(evidence, *desired);
        outcome.details().push_back(evidence.steps_in_words(evidence.steps(workload_, *desired)));
        return outcome;
    }

private:
    static Duration end_of_peak(const std::vector<LoadSecond>& seconds) {
        const auto rate = [](const LoadSecond& second) { return second.sum(&LoadWindow::scheduled); };
        const auto peak = rate(std::ranges::max(seconds, {}, rate));
        return std::ranges::find_last_if(seconds, [&](const LoadSecond& second) { return 2 * rate(second) > peak; })
            .front()
            .span()
            .to;
    }

    // Half of the time is left for the metric to fall, and for the steps down.
    Fix shorter_window(Evidence& evidence) const {
        Fix fix{.object = evidence.autoscaler_of(workload_),
                .setting = Setting::scale_down_window,
                .advice = "Shorten the scale-down stabilization or the cooldown, or see what keeps its metric high."};
        const auto workload = evidence.workload(workload_);
        if (!workload || !fix.object) return fix;
        const auto window =
            (*workload)->autoscaler.back()->scale_down_window.value_or(evidence.autoscaler_timings().scale_down_window);
        const Duration enough = std::chrono::floor<std::chrono::seconds>(within_ / 2);
        return window > enough
                   ? Fix{fix.object, fix.setting, window, enough, Bound::at_most, "see what keeps its metric high"}
                   : fix;
    }

    Outcome examine(Evidence& evidence, const Series& desired) const {
        const Span whole = evidence.timeline();
        const auto seconds = evidence.load(load_);
        if (!seconds) return seconds.error();
        const double baseline = desired.at(whole.from);
        const auto raised = desired.spans_where(whole, [&](double replicas) { return replicas > baseline; });
        if (raised.empty())
            return Doubt{"never_scaled", fmt::format("{} never scaled out.", workload_),
                         "Send enough load to make it scale."};
        const auto fell = end_of_peak(*seconds);
        const auto took = std::max(Duration{}, raised.back().to - fell);
        if (took > within_)
            return Broken{
                .cause = "did_not_scale_in",
                .summary = fmt::format("{} still had {:.0f} replicas {} after the peak; it began with {:.0f}.",
                                       workload_, desired.at(fell + within_), format_duration(within_), baseline),
                .fixes = {shorter_window(evidence)},
                .when = Span{fell, raised.back().to},
                .by_absence = true};
        if (desired.at(whole.to) > baseline)
            return Doubt{"scale_in_not_seen", "the run ended before the deadline.", "Run again, to the end."};
        Held held{.summary = fmt::format("{} was back at {:.0f} replicas {} after the peak (limit {})", workload_,
                                         baseline, format_duration(took), format_duration(within_)),
                  .exposure = {std::llround(desired.highest(whole).value - baseline), 1, "replica", "taken away"},
                  .time_limit = within_};
        if (evidence.scenario().load.at(load_).http) return with_nothing_lost(evidence, std::move(held), *seconds);
        held.not_shown = {{"loss_not_judged", "whether messages were lost, which is for nothing_lost to say"}};
        return held;
    }

    Outcome with_nothing_lost(Evidence& evidence, Held held, std::span<const LoadSecond> seconds) const {
        const auto pods = evidence.pods_of(workload_);
        if (!pods) return pods.error();
        const auto leaving = terminations_of(*pods, seconds);
        if (leaving.pods.empty())
            return Doubt{"loss_not_judged", held.summary + ", but the load had ended by then.",
                         "After the peak, hold a low rate for as long as `within`."};
        if (leaving.lossy(0))
            return errors_while_draining(
                evidence, leaving,
                fmt::format("{}, but {} failed as its pods left.", held.summary, counted(leaving.failed, "request")));
        held.summary +=
            fmt::format("; {} of {} failed as pods left", leaving.failed, counted(leaving.requests, "request"));
        if (leaving.failed > 0)
            return Doubt{"errors_throughout", held.summary + ", no more than at other times.",
                         "Mend the other errors first."};
        // Workers behind a queue get no requests, and may still be judged on their replicas.
        if (const auto reach = evidence.reach(load_, leaving)) {
            held.exposure = exposure_of(*reach, 0);
            held.not_shown = left_open_by(*reach);
        } else {
            held.not_shown = {
                {"loss_not_judged", "whether those pods lost work, as no request was seen to reach them"}};
        }
        return held;
    }

    std::string workload_;
    std::string load_;
    Duration within_{};
};

}  // namespace

std::unique_ptr<Check> make_scales_in() {
    return std::make_unique<ScalesIn>();
}

}  // namespace peakproof
