#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/requirements.hpp"

namespace peakproof {
namespace {

class Recovers : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("load", load_, "The HTTP load to judge.", "load");
        fields.required("from", fault_, "The fault.", "fault");
        fields.required("within", within_, "How soon after it is undone the load must be healthy, and stay so.");
        fields.optional("errors", errors_, "The share of a healthy second's requests that may be bad. Default: 1%.");
        fields.optional("slower_than", slow_, "A request that takes longer than this is bad too.");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        require_http(scenario, load_);
        needs.after_faults = std::max(needs.after_faults, within_ + steady + 1s);
    }

    CheckResult judge(const Run& run) const override {
        return answering("Does service come back once the fault is over?", {}, examine(run));
    }

private:
    static constexpr Duration steady = 3s;

    CheckResult examine(const Run& run) const {
        const auto& history = run.history;
        const auto fault = fault_span(history, fault_);
        const auto seconds = without_idle(load_seconds(history, load_));
        Span after{fault.value_or(Span{}).to, seconds.empty() ? 0s : seconds.back().span().to};
        for (const auto& other : run.scenario.faults) {
            const auto span = fault_span(history, other.name);
            if (span && other.name != fault_ && span->to > after.from) after.to = std::min(after.to, span->from);
        }
        Duration unhealthy_until = after.from;
        std::int64_t bad_before = 0;
        for (const auto& second : seconds_within(seconds, after.widened(0s, -1s))) {
            const auto failed = second.sum(&LoadWindow::failed) - second.errors("interrupted");
            const auto bad = std::max(failed, slow_ ? second.count_above(&LoadWindow::latency, *slow_) : 0);
            // At a low rate one stray error is over any share.
            const bool stray = bad + std::exchange(bad_before, bad) < 2;
            if (!stray && ratio(bad, second.sum(&LoadWindow::scheduled)) > errors_.fraction)
                unhealthy_until = second.span().to;
        }
        const auto took = unhealthy_until - after.from;
        if (!fault || (took <= within_ && after.to < unhealthy_until + steady))
            return {.cause = "recovery_not_seen",
                    .summary = fmt::format("the load did not run undisturbed for long enough after {}.", fault_),
                    .fix = "End the load's last stage with 'until: faults_done', and start the next fault later."};
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format("{} was healthy {} after {} (limit {})", load_, format_duration(took),
                                                  fault_, format_duration(within_)),
                           .evidence = {{"recovery_s", seconds_json(took)}},
                           .measures = {{"time to recover", to_seconds(took), Measure::Unit::seconds, 2}}};
        if (took <= within_) return result;
        result.status = Status::fail;
        result.cause = "slow_recovery";
        result.summary = fmt::format("{} was still unhealthy {} after {} (limit {}).", load_, format_duration(took),
                                     fault_, format_duration(within_));
        result.fix = "Look for retries, queues or broken connections that outlast the fault.";
        result.when = Span{after.from, unhealthy_until};
        if (const auto strain = strain_during(history, *result.when, seconds); strain.explains(took, within_))
            excuse(result, strain);
        return result;
    }

    std::string load_;
    std::string fault_;
    Duration within_{};
    Share errors_{0.01};
    std::optional<Duration> slow_;
};

}  // namespace

std::unique_ptr<Check> make_recovers() {
    return std::make_unique<Recovers>();
}

}  // namespace peakproof
