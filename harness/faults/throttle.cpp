#include <fmt/ranges.h>

#include "harness/faults/fault_context.hpp"
#include "harness/gateway/proxy.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

BOOST_DEFINE_ENUM_CLASS(Excess, reject, queue)

constexpr double least_share_intercepted = 0.9;

// Open connections ignore a change of Service, and nothing shows who holds one. But a workload's pods behave alike,
// so those that never came to the gateway are taken to be going round it.
std::string require_interception(const Latest& latest, const std::set<std::string>& clients) {
    std::set<std::string> workloads;
    for (const auto& [uid, pod] : latest.pods) {
        if (clients.contains(pod.ip)) workloads.insert(pod.workload);
    }
    std::int64_t ready = 0;
    std::int64_t seen = 0;
    for (const auto& [uid, pod] : latest.pods) {
        if (!pod.ready || pod.terminating || !workloads.contains(pod.workload)) continue;
        ++ready;
        seen += clients.contains(pod.ip) ? 1 : 0;
    }
    if (ready == 0) return "; its clients are outside the namespace, so the share intercepted is unknown";
    const auto share = fmt::format("{} of {} of {} crossed the gateway", seen, counted(ready, "client pod"),
                                   fmt::join(workloads, ", "));
    if (static_cast<double>(seen) >= least_share_intercepted * static_cast<double>(ready)) return "; " + share;
    throw std::runtime_error(fmt::format(
        "only {}; the rest keep connections from before the run. Put a rolling_deploy of them first", share));
}

void lift(const PodLine& gateway) {
    try {
        gateway.call("throttle");
    } catch (const kube::ApiError& error) {
        // A pod that has gone took its throttle with it.
        if (error.status != 404) throw;
    }
}

class ThrottleFault : public Fault {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "The Service to throttle.", "service");
        fields.required("rate", rate_,
                        "Requests let through, over all connections. For a TCP Service, new connections.");
        fields.optional("burst", burst_, "The size of the bucket. Default: a tenth of a second's worth.");
        fields.optional("excess", excess_,
                        "reject answers 429 with Retry-After; queue makes requests wait. Default: reject.");
        fields.demand(burst_.value_or(1) >= 1, "burst", "must be at least 1");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override { needs.gateways.insert(service_); }

    std::string target() const override { return "the Service " + service_; }

    std::string change() const override {
        return fmt::format("limit the Service {} to {:g}/s, and {} the rest", service_, rate_.per_second,
                           name_of(excess_));
    }

    void inject(FaultContext& context) const override {
        const auto gateway = context.gateway(service_);
        const gateway::Throttle throttle{
            .per_second = rate_.per_second,
            .burst = burst_.value_or(rate_.per_second > 0 ? std::max(1.0, rate_.per_second / 10) : 0),
            .queue = excess_ == Excess::queue};
        context.on_revert([line = gateway.line] { lift(line); });
        gateway.line.call("take-totals");
        gateway.line.call("throttle", to_json(throttle));
        context.applied(change());
        context.hold([&] { require_diversion(context, gateway.diversion); });

        const auto totals = from_json<GatewayTotals>(gateway.line.call("take-totals"));
        const auto bitten = totals.rejected + totals.queued;
        if (totals.passed + bitten == 0)
            throw std::runtime_error(fmt::format("no traffic crossed the gateway in front of {}", service_));
        if (bitten == 0)
            throw std::runtime_error(
                fmt::format("traffic to {} stayed under the limit of {:g}/s", service_, rate_.per_second));
        auto detail = fmt::format("{} passed, {} rejected, {} queued", format_count(totals.passed),
                                  format_count(totals.rejected), format_count(totals.queued));
        if (gateway.clients_were_first) {
            detail += context.log.read([&](const Latest& latest) {
                return require_interception(latest, {totals.clients.begin(), totals.clients.end()});
            });
        }
        context.observed(detail);
    }

private:
    void require_diversion(const FaultContext& context, const Undo::Object& diversion) const {
        const auto service = context.cluster.get(diversion.path);
        for (const auto& [pointer, field] : diversion.fields) {
            if (value_at(service, pointer) != field.after)
                throw std::runtime_error(fmt::format("something else put the Service {} back in mid-fault", service_));
        }
    }

    std::string service_;
    Rate rate_;
    std::optional<double> burst_;
    Excess excess_ = Excess::reject;
};

}  // namespace

std::unique_ptr<Fault> make_throttle() {
    return std::make_unique<ThrottleFault>();
}

}  // namespace peakproof
