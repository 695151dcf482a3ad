#include <ranges>

#include <fmt/ranges.h>

#include "checks/facts/scaling.hpp"
#include "checks/facts/series.hpp"
#include "checks/facts/terminations.hpp"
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

    CheckResult judge(const Run& run) const override {
        auto result = examine(run);
        result.details.push_back(steps_in_words(run.history, steps_of(run.history, workload_)));
        return answering("Does capacity shrink again, with nothing lost?", {}, result);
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

    CheckResult examine(const Run& run) const {
        const auto& history = run.history;
        const Span whole = timeline(history);
        const auto desired = desired_series(history, workload_);
        const auto seconds = without_idle(load_seconds(history, load_));
        const double baseline = desired.at(whole.from);
        const auto raised = desired.spans_where(whole, [&](double replicas) { return replicas > baseline; });
        if (raised.empty() || seconds.empty())
            return {.cause = "never_scaled",
                    .summary = fmt::format("{} never scaled out.", workload_),
                    .fix = "Send enough load to make it scale."};
        const auto fell = end_of_peak(seconds);
        const auto took = std::max(Duration{}, raised.back().to - fell);
        if (took > within_)
            return {.status = Status::fail,
                    .cause = "did_not_scale_in",
                    .summary = fmt::format("{} still had {:.0f} replicas {} after the peak; it began with {:.0f}.",
                                           workload_, desired.at(fell + within_), format_duration(within_), baseline),
                    .fix = "Shorten the scale-down stabilization or the cooldown, or see what keeps its metric high.",
                    .when = Span{fell, raised.back().to}};
        if (desired.at(whole.to) > baseline)
            return {.cause = "scale_in_not_seen",
                    .summary = "the run ended before the deadline.",
                    .fix = "Run again, to the end."};
        const auto summary = fmt::format("{} was back at {:.0f} replicas {} after the peak (limit {})", workload_,
                                         baseline, format_duration(took), format_duration(within_));
        const auto workloads = workloads_of(history);
        const auto pods = workloads.at(workload_).pods | std::views::transform([](const Pod& pod) { return &pod; }) |
                          std::ranges::to<std::vector>();
        const auto leaving = terminations_of(pods, seconds);
        if (!run.scenario.load.at(load_).http)
            return {.status = Status::pass,
                    .summary = summary + "; whether messages were lost is for nothing_lost to say"};
        if (leaving.pods.empty())
            return {.cause = "loss_not_judged",
                    .summary = summary + ", but the load had ended by then.",
                    .fix = "After the peak, hold a low rate for as long as `within`."};
        const auto tally = fmt::format("{}; {} of {} failed as pods left", summary, leaving.failed,
                                       counted(leaving.requests, "request"));
        if (leaving.failed == 0) return {.status = Status::pass, .summary = tally};
        if (!leaving.lossy(0))
            return {.cause = "errors_throughout",
                    .summary = tally + ", no more than at other times.",
                    .fix = "Mend the other errors first."};
        return leaving.failure(
            fmt::format("{}, but {} failed as its pods left.", summary, counted(leaving.failed, "request")));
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
