#include <fmt/ranges.h>

#include "checks/facts/scaling.hpp"
#include "checks/facts/work.hpp"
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

    CheckResult judge(const Run& run) const override {
        return answering("Does scaling settle down?", source_.observers(), examine(run.history));
    }

private:
    static constexpr Duration shortest_pause = 1500ms;

    // Time in which work waited and none was done.
    static Duration time_paused(const History& history, const Work& work) {
        Duration paused{};
        for (const Span pressed :
             work.waiting.spans_where(timeline(history), [](double waiting) { return waiting > 0; })) {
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

    CheckResult examine(const History& history) const {
        const auto steps = steps_of(history, workload_);
        if (steps.empty())
            return {.cause = "never_scaled",
                    .summary = fmt::format("{} never changed its replicas.", workload_),
                    .fix = "Send enough load to make it scale."};
        std::int64_t reversals = 0;
        for (std::size_t index = 1; index < steps.size(); ++index) {
            if ((steps[index].to > steps[index].from) != (steps[index - 1].to > steps[index - 1].from)) ++reversals;
        }
        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format("{} made {} and {} (limit {})", workload_,
                                   counted(std::ssize(steps), "scale change"), counted(reversals, "reversal"), limit_),
            .details = {steps_in_words(history, steps)},
            .evidence = {{"changes", steps.size()}, {"reversals", reversals}}};
        if (const auto work = work_of(history, source_); !work.done.empty() && !work.waiting.empty()) {
            const auto paused = time_paused(history, work);
            result.summary += fmt::format("; work was paused for {}", format_duration(paused));
            result.evidence["paused_s"] = seconds_json(paused);
        }
        if (std::ranges::none_of(steps, [](const auto& step) { return step.to < step.from; }))
            result.summary += "; it never scaled in, so a swing that is slower than this run would not show";
        if (reversals <= limit_) return result;
        result.status = Status::fail;
        result.cause = "scaling_flaps";
        result.summary += '.';
        result.fix =
            "Lengthen the HPA's scale-down stabilization. For Kafka consumers, use cooperative assignment too.";
        result.when = Span{steps.front().at, steps.back().at};
        result.condition = workload_ + " kept scaling up and down";
        return result;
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
