#include <fmt/format.h>

#include "harness/faults/gateway_fault.hpp"
#include "harness/gateway/proxy.hpp"

namespace peakproof {
namespace {

BOOST_DEFINE_ENUM_CLASS(Excess, reject, queue)

class ThrottleFault : public GatewayFault {
    void describe_own(Fields& fields) override {
        fields.required("rate", rate_,
                        "Requests let through, over all connections. For a TCP Service, new connections.");
        fields.optional("burst", burst_, "The size of the bucket. Default: a tenth of a second's worth.");
        fields.optional(
            "excess", excess_,
            "reject answers 429 with Retry-After, or RESOURCE_EXHAUSTED; queue makes requests wait. Default: reject.");
        fields.demand(burst_.value_or(1) >= 1, "burst", "must be at least 1");
    }

    std::string change() const override {
        return fmt::format("limit {} to {:g}/s, and {} the rest", target()->words(), rate_.per_second,
                           name_of(excess_));
    }

    bool acts_on_calls() const override { return true; }

    Order order(std::uint64_t /*seed*/) const override {
        const double burst = burst_.value_or(rate_.per_second > 0 ? std::max(1.0, rate_.per_second / 10) : 0);
        return {"throttle", to_json(gateway::Throttle{rate_.per_second, burst, excess_ == Excess::queue})};
    }

    std::string effect(const GatewayTotals& totals) const override {
        if (totals.passed + totals.rejected + totals.queued == 0)
            throw std::runtime_error(fmt::format(
                "no traffic crossed peakproof's gateway in front of {}, but on connections that were open", service()));
        if (totals.rejected + totals.queued == 0)
            throw std::runtime_error(
                fmt::format("traffic to {} stayed under the limit of {:g}/s", service(), rate_.per_second));
        return fmt::format("{} passed, {} rejected, {} queued", format_count(totals.passed),
                           format_count(totals.rejected), format_count(totals.queued));
    }

    Rate rate_;
    std::optional<double> burst_;
    Excess excess_ = Excess::reject;
};

}  // namespace

std::unique_ptr<Fault> make_throttle() {
    return std::make_unique<ThrottleFault>();
}

}  // namespace peakproof
