#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/fix_places.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class DownstreamRate : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The workers.", "workload");
        source_.describe(fields);
        fields.required("max", limit_, "The rate that what they write to can bear.");
        fields.optional("window", window_, "Over how long the rate is taken. Default: 10s.");
        source_.demand_whole(fields);
        fields.demand(window_ >= 3s, "window", "must be at least 3s");
    }

    void declare(const Scenario& scenario, Needs& needs) const override { source_.declare(scenario, needs); }

    std::string question() const override { return "Do the workers stay within what the next system can take?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto work = evidence.work(source_);
        if (!work) return work.error();
        const auto workload = evidence.workload(workload_);
        if (!workload) return workload.error();
        const auto ready = evidence.ready(workload_);
        const auto desired = evidence.desired(workload_);
        if (!ready || !desired) return (ready ? desired : ready).error();
        const Span whole = evidence.timeline();
        const auto pace = pace_of(*work, *ready, whole);
        if (pace.peak == 0)
            return Doubt{"no_work_seen",
                         fmt::format("{} was not seen to work for a whole {}.", workload_, format_duration(window_)),
                         "Send a backlog that lasts longer than the window."};

        const auto safe = static_cast<std::int64_t>(limit_.per_second / pace.per_worker);
        const auto maximum = (*workload)->max_replicas();
        const auto most = std::min(maximum, work->partitions.value_or(maximum));
        figures.evidence = {{"peak_per_s", pace.peak}, {"per_worker_per_s", pace.per_worker}, {"safe_workers", safe}};
        const auto summary =
            fmt::format("{} completed up to {:.0f}/s (limit {:g}/s); at {:.3g}/s each, {} are safe", workload_,
                        pace.peak, limit_.per_second, pace.per_worker, counted(safe, "worker"));
        std::vector details{
            fmt::format("Workers at that rate: {:.0f} desired, {} running, {:.0f} Ready, {:.1f} effective.",
                        desired->highest(pace.busiest).value, (*workload)->census(pace.busiest.to).total(),
                        ready->highest(pace.busiest).value, pace.peak / pace.per_worker)};
        const auto fix = cap(evidence.autoscaler_of(workload_), maximum, safe);
        if (pace.peak > limit_.per_second)
            return Broken{"ceiling_exceeded",
                          summary + '.',
                          {fix},
                          details,
                          pace.busiest,
                          workload_ + " outran what it writes to"};
        if (pace.pressed == 0)
            return Doubt{"no_backlog_seen",
                         fmt::format("{} never had a backlog for a whole {}, so how fast it can go is unknown.",
                                     workload_, format_duration(window_)),
                         "Send more than the workers can do."};
        if (most > safe) {
            details.push_back(fmt::format("It may scale to {}, and the run did not keep that many busy.", most));
            return Doubt{"maximum_untested", summary + '.', placed_words({fix}, evidence), details, {}, {fix}};
        }
        const double offered = work->done.at(whole.to) - work->done.at(whole.from) + work->waiting.highest(whole).value;
        if (limit_.per_second * to_seconds(window_) > out_of_reach * offered)
            return cannot_break(
                fmt::format("it is {:g}/s, and the run had {:.0f} items of work", limit_.per_second, offered));
        return Held{.summary = summary, .exposure = {pace.pressed, 1, "window", "under a backlog"}, .details = details};
    }

private:
    struct Pace {
        Span busiest;
        double peak = 0;
        double per_worker = 0;
        std::int64_t pressed = 0;  ///< Windows in which the workers had more than they could do.
    };

    // Between changes of the total, so that where a window's edges fall does not count.
    Pace pace_of(const Work& work, const Series& ready, Span whole) const {
        Pace pace;
        const auto points = work.done.within(whole);
        for (auto first = points.begin(), last = first; first != points.end(); ++first) {
            last = std::ranges::find_if(last, points.end(),
                                        [&](const auto& point) { return point.at >= first->at + window_; });
            if (last == points.end()) break;
            const Span span{first->at, last->at};
            const double rate = work.rate(span);
            if (rate > pace.peak) std::tie(pace.peak, pace.busiest) = std::pair(rate, span);
            pace.pressed += work.pressed(span) ? 1 : 0;
            pace.per_worker = std::max(pace.per_worker, rate / std::max(1.0, ready.highest(span).value));
        }
        return pace;
    }

    static Fix cap(const std::optional<ObjectRef>& autoscaler, std::int64_t maximum, std::int64_t safe) {
        const std::string together = "limit the workers' rate together";
        if (autoscaler && safe > 0) return {autoscaler, Setting::max_replicas, maximum, safe, Bound::at_most, together};
        return {.advice = fmt::format("Run at most {}, or {}.", counted(safe, "replica"), together)};
    }

    std::string workload_;
    WorkSource source_;
    Rate limit_;
    Duration window_ = 10s;
};

}  // namespace

std::unique_ptr<Check> make_downstream_rate() {
    return std::make_unique<DownstreamRate>();
}

}  // namespace peakproof
