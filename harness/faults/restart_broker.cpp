#include <fmt/format.h>

#include "harness/faults/pod_removal.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class RestartBroker : public Fault {
public:
    void describe(Fields& fields) override {
        fields.required("workload", workload_, "The brokers' StatefulSet. Its pods restart one after another.",
                        "workload");
        fields.optional("within", within_, "How long each may take to be Ready again. Default: 5m.");
    }

    bool needs_length() const override { return false; }
    std::string change() const override { return fmt::format("restart each broker of {} in turn", workload_); }

    void inject(FaultContext& context) const override {
        if (array_at(context.cluster.get(context.workload_path(workload_)), "/spec/volumeClaimTemplates").empty())
            throw std::runtime_error(
                fmt::format("a restart would lose the messages of {}, which has no volumeClaimTemplates", workload_));
        const auto brokers = living_pods(context, [&](const PodState& pod) { return pod.workload == workload_; });
        if (brokers.empty()) throw std::runtime_error(fmt::format("{} has no running pod", workload_));
        const Outage outage(context, ObjectRef::kafka());
        const auto began = Clock::now();
        context.applied(change());
        for (const auto& broker : brokers) {
            delete_pod(context, broker, false);
            await_replacement(context, {broker}, within_);
        }
        context.observed(
            fmt::format("{} restarted in {}", counted(std::ssize(brokers), "broker"), format_duration(since(began))));
    }

private:
    std::string workload_;
    Duration within_ = 5min;
};

}  // namespace

std::unique_ptr<Fault> make_restart_broker() {
    return std::make_unique<RestartBroker>();
}

}  // namespace peakproof
