#include <ranges>

#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/scaling.hpp"
#include "checks/facts/work.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class PodsAddThroughput : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The workers.", "workload");
        source_.describe(fields);
        source_.demand_whole(fields);
    }

    void declare(const Scenario& scenario, Needs& needs) const override { source_.declare(scenario, needs); }

    CheckResult judge(const Run& run) const override {
        auto result = examine(run.history);
        result.details.push_back(steps_in_words(run.history, steps_of(run.history, workload_)));
        return answering("Does each new worker add speed?", source_.observers(), result);
    }

private:
    static constexpr Duration time_to_join = 2s;
    static constexpr Duration shortest_level = 3s;
    static constexpr double least_gain = 0.25;

    /// The best rate at each number of Ready pods, while work was waiting throughout.
    static std::map<double, double> rates_by_pods(const History& history, const Work& work, const Series& ready) {
        std::map<double, double> rates;
        for (const Span pressed :
             work.waiting.spans_where(timeline(history), [](double waiting) { return waiting > 0; })) {
            const auto levels = ready.within(pressed);
            for (auto level = levels.begin(); level != levels.end(); ++level) {
                const Span span{level->at + time_to_join,
                                std::next(level) == levels.end() ? pressed.to : std::next(level)->at};
                // The backlog's last seconds are left out: it is then running dry.
                if (level->value > 0 && span.length() >= shortest_level && work.pressed({span.from, span.to - 2s}))
                    rates[level->value] = std::max(rates[level->value], work.rate(span));
            }
        }
        return rates;
    }

    CheckResult examine(const History& history) const {
        const auto work = work_of(history, source_);
        // A rollout's surge pods do not count.
        Series ready;
        for (const auto& state : history.all<WorkloadState>()) {
            if (state.name == workload_) ready.add(state.at, static_cast<double>(std::min(state.ready, state.desired)));
        }
        const Span whole = timeline(history);
        const auto most = ready.highest(whole);
        const auto pods = std::llround(most.value);
        CheckResult failure{.status = Status::fail,
                            .when = Span{most.at, whole.to},
                            .condition = "new pods of " + workload_ + " added nothing"};
        if (work.partitions && pods > *work.partitions) {
            failure.cause = "idle_consumers";
            failure.summary = fmt::format("{} ran {} for {}, so {} sat idle.", workload_, counted(pods, "pod"),
                                          counted(*work.partitions, "partition"), pods - *work.partitions);
            failure.fix = fmt::format("Give {} at least {}, or lower the maximum to {}.", source_.topic,
                                      counted(pods, "partition"), *work.partitions);
            failure.evidence = {{"idle", pods - *work.partitions}};
            return failure;
        }
        const auto rates = rates_by_pods(history, work, ready);
        if (rates.size() < 2 || std::ranges::contains(std::views::values(rates), 0.0)) {
            return {.cause = "nothing_to_compare",
                    .summary = fmt::format("{} did not work through a backlog at two sizes.", workload_),
                    .fix = "Send a larger backlog, so that it stays at each size for 5 s or more."};
        }
        const auto [few, slow] = *std::ranges::max_element(rates.begin(), std::prev(rates.end()), {},
                                                           [](const auto& level) { return level.second; });
        const auto [many, fast] = *rates.rbegin();
        const auto measured = fmt::format("{:.0f} pods did {:.0f}/s, and {:.0f} did {:.0f}/s", few, slow, many, fast);
        if (fast - slow >= least_gain * (many - few) * slow / few) return {.status = Status::pass, .summary = measured};
        failure.cause = "no_added_throughput";
        failure.summary = measured + ": something else is the limit.";
        failure.fix =
            "Find what the workers share, such as a database, a lock or one hot partition, and cap the replicas there.";
        if (const auto strain = strain_during(history, *failure.when); strain.saturated) excuse(failure, strain);
        return failure;
    }

    std::string workload_;
    WorkSource source_;
};

}  // namespace

std::unique_ptr<Check> make_pods_add_throughput() {
    return std::make_unique<PodsAddThroughput>();
}

}  // namespace peakproof
