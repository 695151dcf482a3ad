#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class ScalingSettles : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The autoscaled workload.", "workload");
        fields.optional("reversals", limit_, "How often it may change direction. Default: 1, for up and then down.");
        source_.describe(fields);
    }

    void declare(const Scenario& scenario, Needs& needs) const override { source_.declare(scenario, needs); }

    std::string question() const override { return "Does scaling settle down?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto workload = evidence.workload(workload_);
        if (!workload) return workload.error();
        const auto desired = evidence.desired(workload_);
        if (!desired) return desired.error();
        const auto steps = evidence.steps(workload_, *desired);
        if (steps.empty())
            return Doubt{"never_scaled", fmt::format("{} never changed its replicas.", workload_),
                         "Send enough load to make it scale."};
        std::int64_t reversals = 0;
        for (std::size_t index = 1; index < steps.size(); ++index) {
            if ((steps[index].to > steps[index].from) != (steps[index - 1].to > steps[index - 1].from)) ++reversals;
        }
        figures.evidence = {{"changes", steps.size()}, {"reversals", reversals}};
        auto summary = fmt::format("{} made {} and {} (limit {})", workload_,
                                   counted(std::ssize(steps), "scale change"), counted(reversals, "reversal"), limit_);
        if (const auto work = evidence.work(source_)) {
            const auto paused = time_paused(evidence.timeline(), *work);
            summary += fmt::format("; work was paused for {}", format_duration(paused));
            figures.evidence["paused_s"] = seconds_json(paused);
        } else if (source_.whole() && reversals <= limit_) {
            return work.error();
        }
        const std::vector details{evidence.steps_in_words(steps)};
        const auto& autoscaler = (*workload)->autoscaler;
        auto timings = evidence.autoscaler_timings();
        if (!autoscaler.empty())
            timings.scale_down_window = autoscaler.back()->scale_down_window.value_or(timings.scale_down_window);
        if (reversals > limit_)
            return Broken{.cause = "scaling_flaps",
                          .summary = summary + '.',
                          .fixes = {{.object = evidence.autoscaler_of(workload_),
                                     .setting = Setting::scale_down_window,
                                     .from = timings.scale_down_window,
                                     .advice = "Lengthen the HPA's scale-down stabilization. For Kafka consumers, use "
                                               "cooperative assignment too."}},
                          .details = details,
                          .when = Span{steps.front().at, steps.back().at},
                          .condition = workload_ + " kept scaling up and down"};
        const auto cycles = evidence.timeline().length() / timings.cycle;
        if (limit_ + 1 > cycles)
            return cannot_break(fmt::format("the autoscaler decided only {}", counted(cycles, "time")));
        const auto load = evidence.load_span();
        if (!load) return load.error();
        return Held{.summary = summary,
                    .exposure = calm_after(steps.back(), *load, evidence.timeline(), timings),
                    .details = details};
    }

private:
    static constexpr Duration shortest_pause = 1500ms;  ///< Progress is read once a second.
    static constexpr int cycles_to_react = 2;           ///< One for the metric to show a change, and one to act on it.

    // After a step up, the autoscaler may not step down until its window has passed, so until then calm shows nothing.
    static Exposure calm_after(const ScalingStep& last, Span load, Span whole, const AutoscalerTimings& timings) {
        const bool up = last.to > last.from;
        const Duration needed = cycles_to_react * timings.cycle + (up ? timings.scale_down_window : 0s);
        return {std::max(Duration{}, (up ? load.to : whole.to) - last.at) / 1s, needed / 1s, "second",
                up ? "of load after its last step up" : "after its last step down",
                "Hold the load for longer than the HPA's scale-down window, or lower it and hold that until the HPA "
                "has scaled in."};
    }

    // Time in which work waited and none was done.
    static Duration time_paused(Span whole, const Work& work) {
        Duration paused{};
        for (const Span pressed : work.waiting.spans_where(whole, [](double waiting) { return waiting > 0; })) {
            Duration last = pressed.from;
            auto progress = work.done.within(pressed);
            progress.push_back({pressed.to});
            for (const auto& point : progress) {
                const auto still = point.at - std::exchange(last, point.at);
                if (still >= shortest_pause) paused += still;
            }
        }
        return paused;
    }

    std::string workload_;
    std::int64_t limit_ = 1;
    WorkSource source_;
};

}  // namespace

std::unique_ptr<Check> make_scaling_settles() {
    return std::make_unique<ScalingSettles>();
}

}  // namespace peakproof
