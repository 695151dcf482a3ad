#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class CallsMove : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("from", service_, "The HTTP Service at the old address.", "service");
        fields.required("during", fault_, "The dns_failover.", "fault");
        fields.required("within", within_, "How soon after it begins the old address must get no more calls.");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override { needs.count_calls_to(service_); }

    std::string question() const override { return "Do callers follow a failover?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto fault = evidence.fault(fault_);
        if (!fault || fault->length() < within_ + time_to_count)
            return Doubt{"fault_too_short",
                         fmt::format("{} did not last {} past the deadline.", fault_, format_duration(time_to_count)),
                         "Give it a longer `for`."};
        const Span eve{fault->from - eve_of_failover, fault->from};
        evidence.narrow_to({eve.from, fault->to});
        const auto before = evidence.calls(service_, eve);
        if (!before || before->requests == 0)
            return Doubt{"too_few_calls", fmt::format("{} got no call just before {}.", service_, fault_),
                         "Start the fault later, and see that the load leads to calls."};
        const Span overdue{fault->from + within_ + edge, fault->to - edge};
        const auto late = evidence.calls(service_, overdue);
        if (!late) return late.error();
        if (late->requests > 0) {
            figures.evidence = {{"late_calls", late->requests}};
            return Broken{
                .cause = "stale_connections",
                .summary =
                    fmt::format("{} still went to the old address, {}, more than {} after {} began; the last at {}.",
                                counted(late->requests, "call"), service_, format_duration(within_), fault_,
                                evidence.moment(late->when->to)),
                .fixes = {{.advice = "Give the client's connections a lifetime, and keep its DNS cache short."}},
                .when = late->when,
                .condition = "calls stayed on " + service_};
        }
        const auto counted_from = evidence.all_calls_cross_from(service_);
        if (!counted_from) return counted_from.error();
        if (*counted_from > fault->from) return bypassed(service_, {});
        const auto last =
            evidence.calls(service_, {fault->from, overdue.to})->when.value_or(Span{fault->from, fault->from}).to;
        return Held{fmt::format("calls had left {} {} after {} began (limit {})", service_,
                                format_duration(last - fault->from), fault_, format_duration(within_)),
                    {before->requests, fewest_calls, "call", "to the old address just before the failover",
                     "Send more load, or start the fault later."}};
    }

private:
    static constexpr Duration edge =
        500ms;  ///< Calls are counted by the second, so one at an edge may be on either side.
    static constexpr Duration time_to_count = 2s;     ///< Both edges, and a whole second between them.
    static constexpr Duration eve_of_failover = 10s;  ///< Callers that were quiet for longer have nothing to move.
    static constexpr std::int64_t fewest_calls = 10;  ///< Fewer could stop by chance.

    std::string service_;
    std::string fault_;
    Duration within_{};
};

}  // namespace

std::unique_ptr<Check> make_calls_move() {
    return std::make_unique<CallsMove>();
}

}  // namespace peakproof
