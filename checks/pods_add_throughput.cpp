#include <ranges>

#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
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

    std::string question() const override { return "Does each new worker add speed?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto desired = evidence.desired(workload_);
        if (!desired) return desired.error();
        auto outcome = examine(evidence, figures);
        outcome.details().push_back(evidence.steps_in_words(evidence.steps(workload_, *desired)));
        return outcome;
    }

private:
    static constexpr Duration time_to_join = 2s;    ///< From Ready, for a consumer to be given its partitions.
    static constexpr Duration shortest_level = 3s;  ///< A rate needs a few samples.
    static constexpr Duration running_dry = 2s;     ///< A backlog's last seconds, in which some workers have nothing.
    static constexpr double least_gain = 0.25;  ///< Of an old pod's rate. Less is within the noise of a short level.

    /// The best rate at each number of Ready pods, while work was waiting throughout.
    static std::map<double, double> rates_by_pods(Span whole, const Work& work, const Series& ready) {
        std::map<double, double> rates;
        for (const Span pressed : work.waiting.spans_where(whole, [](double waiting) { return waiting > 0; })) {
            const auto levels = ready.within(pressed);
            for (auto level = levels.begin(); level != levels.end(); ++level) {
                const Span span{level->at + time_to_join,
                                std::next(level) == levels.end() ? pressed.to : std::next(level)->at};
                if (level->value > 0 && span.length() >= shortest_level &&
                    work.pressed({span.from, span.to - running_dry}))
                    rates[level->value] = std::max(rates[level->value], work.rate(span));
            }
        }
        return rates;
    }

    Outcome examine(Evidence& evidence, Figures& figures) const {
        const auto work = evidence.work(source_);
        if (!work) return work.error();
        const auto ready = evidence.ready_replicas(workload_);
        if (!ready) return ready.error();
        const Span whole = evidence.timeline();
        const auto most = ready->highest(whole);
        const std::int64_t pods = std::llround(most.value);
        Broken broken{.when = Span{most.at, whole.to}, .condition = "new pods of " + workload_ + " added nothing"};
        if (const auto partitions = work->partitions.value_or(pods); pods > partitions) {
            figures.evidence = {{"idle", pods - partitions}};
            broken.cause = "idle_consumers";
            broken.summary = fmt::format("{} ran {} for {}, so {} sat idle.", workload_, counted(pods, "pod"),
                                         counted(partitions, "partition"), pods - partitions);
            broken.fixes = {{ObjectRef::topic(source_.topic), Setting::partitions, partitions, pods, Bound::at_least,
                             fmt::format("lower the maximum to {}", partitions)}};
            return broken;
        }
        const auto rates = rates_by_pods(whole, *work, *ready);
        if (rates.size() < 2 || std::ranges::contains(std::views::values(rates), 0.0)) {
            return Doubt{"nothing_to_compare",
                         fmt::format("{} did not work through a backlog at two sizes.", workload_),
                         "Send a larger backlog, so that it stays at each size for 5 s or more."};
        }
        const auto [few, slow] = *std::ranges::max_element(rates.begin(), std::prev(rates.end()), {},
                                                           [](const auto& level) { return level.second; });
        const auto [many, fast] = *rates.rbegin();
        const auto measured = fmt::format("{:.0f} pods did {:.0f}/s, and {:.0f} did {:.0f}/s", few, slow, many, fast);
        if (fast - slow >= least_gain * (many - few) * slow / few) {
            Held held{measured, {std::ssize(rates), 2, "size", "at which it had a backlog"}};
            if (many < most.value)
                held.not_shown = {{"larger_size_untested",
                                   fmt::format("what {} add, as the backlog was gone by then", counted(pods, "pod"))}};
            return held;
        }
        const auto strain = evidence.strain(*broken.when);
        broken.cause = "no_added_throughput";
        broken.summary = measured + ": something else is the limit.";
        broken.fixes = {{.advice = "Find what the workers share, such as a database, a lock or one hot partition, and "
                                   "cap the replicas there."}};
        broken.by_absence = true;
        broken.excuse = strain.only_if(strain.saturated);
        return broken;
    }

    std::string workload_;
    WorkSource source_;
};

}  // namespace

std::unique_ptr<Check> make_pods_add_throughput() {
    return std::make_unique<PodsAddThroughput>();
}

}  // namespace peakproof
