#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/evidence/pressure.hpp"
#include "checks/outcome.hpp"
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

    std::string question() const override { return "Does service come back once the fault is over?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto seconds = evidence.load(load_);
        if (!seconds) return seconds.error();
        Doubt unseen{"recovery_not_seen",
                     fmt::format("the load did not run undisturbed for long enough after {}.", fault_),
                     "End the load's last stage with 'until: faults_done', and start the next fault later."};
        const auto fault = evidence.fault(fault_);
        if (!fault) return unseen;
        Span after{fault->to, seconds->back().span().to};
        for (const auto& other : evidence.scenario().faults) {
            const auto span = evidence.fault(other.name);
            if (span && other.name != fault_ && span->to > after.from) after.to = std::min(after.to, span->from);
        }
        const auto aftermath = seconds_within(*seconds, after.widened(0s, -1s));
        const Duration healthy = unhealthy_until(aftermath).value_or(after.from);
        const auto took = healthy - after.from;
        if (took <= within_ && after.to < healthy + steady) return unseen;
        figures.evidence = {{"recovery_s", seconds_json(took)}};
        figures.measures = {{"time to recover", to_seconds(took), Measure::Unit::seconds, 2}};
        if (took > within_) {
            const Span when{after.from, healthy};
            const auto strain = evidence.strain(when, *seconds);
            return Broken{
                .cause = "slow_recovery",
                .summary = fmt::format("{} was still unhealthy {} after {} (limit {}).", load_, format_duration(took),
                                       fault_, format_duration(within_)),
                .fixes = {{.advice = "Look for retries, queues or broken connections that outlast the fault."}},
                .when = when,
                .excuse = strain.only_if(strain.explains(took, within_))};
        }
        if (errors_.fraction >= 1) return cannot_break("every request may be bad");
        if (idle_during(*fault, busy_spans(*seconds)))
            return Doubt{"fault_without_load", fmt::format("{} sent little or nothing during {}.", load_, fault_),
                         hold_through_faults};
        Held held{
            .summary = fmt::format("{} was healthy {} after {} (limit {})", load_, format_duration(took), fault_,
                                   format_duration(within_)),
            .exposure = {sum_of(seconds_within(aftermath, {healthy, after.to}), &LoadWindow::sent), fewest_after,
                         "request", "once it was healthy", "Send more load, and hold it for longer after the fault."},
            .time_limit = within_};
        if (!unhealthy_until(seconds_within(*seconds, {fault->from, after.to})))
            held.not_shown = {{"never_unhealthy", fmt::format("a recovery, as {} did this load no harm", fault_)}};
        return held;
    }

private:
    static constexpr Duration steady = 3s;            ///< A lull between waves of retries is shorter.
    static constexpr std::int64_t fewest_after = 10;  ///< A service that still failed half would not pass so many.

    std::optional<Duration> unhealthy_until(std::span<const LoadSecond> seconds) const {
        std::optional<Duration> until;
        std::int64_t bad_before = 0;
        for (const auto& second : seconds) {
            const auto failed = second.sum(&LoadWindow::failed) - second.errors("interrupted");
            const auto bad = std::max(failed, slow_ ? second.count_above(&LoadWindow::latency, *slow_) : 0);
            // At a low rate one stray error is over any share.
            const bool stray = bad + std::exchange(bad_before, bad) < 2;
            if (!stray && ratio(bad, second.sum(&LoadWindow::scheduled)).value() > errors_.fraction)
                until = second.span().to;
        }
        return until;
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
