#include <algorithm>

#include <fmt/ranges.h>

#include "harness/faults/fault_context.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

class RollingDeploy : public Fault {
public:
    void describe(Fields& fields) override {
        fields.required("workloads", workloads_, "Deployments, StatefulSets or DaemonSets to restart together.",
                        "workload");
        fields.optional("within", within_, "How long the rollout may take. Default: 10m.");
        fields.demand(!workloads_.empty(), "workloads", "needs at least one name");
    }

    bool needs_length() const override { return false; }

    std::string change() const override {
        return fmt::format("replace every pod of {}, as `kubectl rollout restart` does", fmt::join(workloads_, ", "));
    }

    void inject(FaultContext& context) const override {
        std::set<std::string> old_pods;
        for (const auto& workload : workloads_) {
            const auto object = context.cluster.get(context.workload_path(workload));
            if (value_at(object, "/spec/paused") == true)
                throw std::runtime_error(fmt::format("{} is paused", workload));
            const auto pods = context.log.read([&](const Latest& latest) { return latest.pods_of(workload); });
            if (pods.empty()) throw std::runtime_error(fmt::format("{} has no pod to replace", workload));
            for (const auto& pod : pods) old_pods.insert(pod.uid);
        }

        const json::object restart{{"kubectl.kubernetes.io/restartedAt", format_utc(std::chrono::system_clock::now())}};
        for (const auto& workload : workloads_) {
            context.cluster.patch(context.workload_path(workload), kube::Patch::strategic,
                                  {{"spec", {{"template", {{"metadata", {{"annotations", restart}}}}}}}});
        }
        context.applied(change());

        const auto began = Clock::now();
        std::string pending;
        const auto settled = [&] {
            pending = context.log.read([&](const Latest& latest) { return unsettled(latest, old_pods); });
            return pending.empty();
        };
        if (!wait_for(settled, within_, context.stop, 200ms)) {
            throw std::runtime_error(
                fmt::format("the rollout had not ended after {}: {}", format_duration(within_), pending));
        }
        context.observed(
            fmt::format("{} replaced in {}", counted(std::ssize(old_pods), "pod"), format_duration(since(began))));
    }

private:
    // Kubernetes calls a rollout complete while old pods are still terminating, and still hold their connections.
    std::string unsettled(const Latest& latest, const std::set<std::string>& old_pods) const {
        for (const auto& name : workloads_) {
            const auto& workload = latest.workloads.at(name);
            const auto old = std::ranges::count_if(latest.pods_of(name), [&](const PodState& pod) {
                return pod.terminating || old_pods.contains(pod.uid);
            });
            if (old == 0 && !workload.rolling && workload.ready >= workload.desired) continue;
            return fmt::format("{} had {} of {} Ready, and {} left", name, workload.ready, workload.desired,
                               counted(old, "old pod"));
        }
        return {};
    }

    std::vector<std::string> workloads_;
    Duration within_ = 10min;
};

}  // namespace

std::unique_ptr<Fault> make_rolling_deploy() {
    return std::make_unique<RollingDeploy>();
}

}  // namespace peakproof
