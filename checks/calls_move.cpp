#include <fmt/ranges.h>

#include "checks/facts/calls.hpp"
#include "checks/verdict.hpp"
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

    CheckResult judge(const Run& run) const override {
        auto result = examine(run.history);
        if (result.status == Status::pass) result = doubt_from_old_connections(run.history).value_or(result);
        return answering("Do callers follow a failover?", {}, result);
    }

private:
    // A connection from before the gateway goes round it, so each caller's pods of that time must have gone.
    std::optional<CheckResult> doubt_from_old_connections(const History& history) const {
        const auto& gateways = history.all<GatewayPlaced>();
        const auto placed = std::ranges::find(gateways, service_, &GatewayPlaced::service);
        if (placed == gateways.end() || !placed->clients_were_first) return std::nullopt;

        const auto failover = fault_span(history, fault_).value();
        std::map<std::string, std::string> old_pods;
        for (const auto& pod : history.all<PodState>()) {
            if (pod.at <= placed->at) old_pods[pod.uid] = pod.workload;
            if (pod.gone && pod.at <= failover.from) old_pods.erase(pod.uid);
        }
        const auto callers = callers_of(history, service_);
        auto stale = callers;
        std::erase_if(stale,
                      [&](const auto& caller) { return !std::ranges::contains(std::views::values(old_pods), caller); });
        if (!callers.empty() && stale.empty()) return std::nullopt;
        return CheckResult{
            .cause = "old_connections_unseen",
            .summary = fmt::format("calls to {} on connections from before the run could not be counted.", service_),
            .fix = fmt::format(
                "Put a rolling_deploy of {} before {}.",
                stale.empty() || stale.contains("") ? "its callers" : fmt::to_string(fmt::join(stale, ", ")), fault_)};
    }

    CheckResult examine(const History& history) const {
        const auto fault = fault_span(history, fault_);
        if (!fault || fault->length() < within_ + 2s)
            return {.cause = "fault_too_short",
                    .summary = fmt::format("{} did not last 2 s past the deadline.", fault_),
                    .fix = "Give it a longer `for`."};
        if (calls_to(history, service_, {fault->from - 10s, fault->from}).requests == 0)
            return {.cause = "too_few_calls",
                    .summary = fmt::format("{} got no call just before {}.", service_, fault_),
                    .fix = "Start the fault later, and see that the load leads to calls."};
        const auto late = calls_to(history, service_, {fault->from + within_ + 500ms, fault->to - 500ms});
        if (late.requests == 0) {
            const auto last = calls_to(history, service_, {fault->from, fault->to - 500ms})
                                  .when.value_or(Span{fault->from, fault->from})
                                  .to;
            return {.status = Status::pass,
                    .summary = fmt::format("calls had left {} {} after {} began (limit {})", service_,
                                           format_duration(last - fault->from), fault_, format_duration(within_))};
        }
        return {
            .status = Status::fail,
            .cause = "stale_connections",
            .summary = fmt::format("{} still went to the old address, {}, more than {} after {} began; the last at {}.",
                                   counted(late.requests, "call"), service_, format_duration(within_), fault_,
                                   moment(history, late.when->to)),
            .fix = "Give the client's connections a lifetime, and keep its DNS cache short.",
            .evidence = {{"late_calls", late.requests}},
            .when = late.when,
            .condition = "calls stayed on " + service_};
    }

    std::string service_;
    std::string fault_;
    Duration within_{};
};

}  // namespace

std::unique_ptr<Check> make_calls_move() {
    return std::make_unique<CallsMove>();
}

}  // namespace peakproof
