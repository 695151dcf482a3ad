#include <fmt/ranges.h>

#include "checks/facts/work.hpp"
#include "checks/facts/workloads.hpp"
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

    CheckResult judge(const Run& run) const override {
        return answering("Do the workers stay within what the next system can take?", source_.observers(),
                         examine(run.history));
    }

private:
    CheckResult examine(const History& history) const {
        const auto work = work_of(history, source_);
        const auto ready = ready_series(history, workload_);
        Span busiest;
        double peak = 0;
        double per_worker = 0;
        bool pressed = false;
        // Between changes of the total, so that where a window's edges fall does not count.
        const auto points = work.done.within(timeline(history));
        for (auto first = points.begin(), last = first; first != points.end(); ++first) {
            last = std::ranges::find_if(last, points.end(),
                                        [&](const auto& point) { return point.at >= first->at + window_; });
            if (last == points.end()) break;
            const Span span{first->at, last->at};
            const double rate = work.rate(span);
            if (rate > peak) std::tie(peak, busiest) = std::pair(rate, span);
            pressed = pressed || work.pressed(span);
            per_worker = std::max(per_worker, rate / std::max(1.0, ready.highest(span).value));
        }
        const auto workloads = workloads_of(history);
        if (peak == 0 || !workloads.contains(workload_))
            return {
                .cause = "no_work_seen",
                .summary = fmt::format("{} was not seen to work for a whole {}.", workload_, format_duration(window_)),
                .fix = "Send a backlog that lasts longer than the window."};

        const auto& workload = workloads.at(workload_);
        const auto safe = static_cast<std::int64_t>(limit_.per_second / per_worker);
        const auto most = std::min(workload.max_replicas(), work.partitions.value_or(workload.max_replicas()));
        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format("{} completed up to {:.0f}/s (limit {:g}/s); at {:.3g}/s each, {} are safe",
                                   workload_, peak, limit_.per_second, per_worker, counted(safe, "worker")),
            .details = {fmt::format("Workers at that rate: {:.0f} desired, {} running, {:.0f} Ready, {:.1f} effective.",
                                    desired_series(history, workload_).highest(busiest).value,
                                    workload.census(busiest.to).total(), ready.highest(busiest).value,
                                    peak / per_worker)},
            .evidence = {{"peak_per_s", peak}, {"per_worker_per_s", per_worker}, {"safe_workers", safe}}};
        if (peak <= limit_.per_second && !pressed)
            return {.cause = "no_backlog_seen",
                    .summary = fmt::format("{} never had a backlog for a whole {}, so how fast it can go is unknown.",
                                           workload_, format_duration(window_)),
                    .fix = "Send more than the workers can do."};
        if (peak <= limit_.per_second && most <= safe) return result;
        result.summary += '.';
        result.fix =
            fmt::format("Cap the autoscaler at {}, or limit the workers' rate together.", counted(safe, "replica"));
        if (peak <= limit_.per_second) {
            result.status = Status::inconclusive;
            result.cause = "maximum_untested";
            result.details.push_back(fmt::format("It may scale to {}, and the run did not keep that many busy.", most));
            return result;
        }
        result.status = Status::fail;
        result.cause = "ceiling_exceeded";
        result.when = busiest;
        result.condition = workload_ + " outran what it writes to";
        return result;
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
