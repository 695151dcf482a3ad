#include <fmt/ranges.h>

#include "harness/faults/pod_removal.hpp"
#include "support/text.hpp"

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
        Pods old_pods;
        for (const auto& workload : workloads_) {
            const auto object = context.cluster.get(context.workload_path(workload));
            if (value_at(object, "/spec/paused") == true)
                throw std::runtime_error(fmt::format("{} is paused", workload));
            const auto pods = context.log.read([&](const Latest& latest) { return latest.pods_of(workload); });
            if (pods.empty()) throw std::runtime_error(fmt::format("{} has no pod to replace", workload));
            old_pods.append_range(pods);
        }

        const json::object restart{{"kubectl.kubernetes.io/restartedAt", format_utc(std::chrono::system_clock::now())}};
        for (const auto& workload : workloads_) {
            context.cluster.patch(context.workload_path(workload), kube::Patch::strategic,
                                  {{"spec", {{"template", {{"metadata", {{"annotations", restart}}}}}}}});
        }
        context.applied(change());

        const auto began = Clock::now();
        await_replacement(context, old_pods, within_);
        context.observed(
            fmt::format("{} replaced in {}", counted(std::ssize(old_pods), "pod"), format_duration(since(began))));
    }

private:
    std::vector<std::string> workloads_;
    Duration within_ = 10min;
};

}  // namespace

std::unique_ptr<Fault> make_rolling_deploy() {
    return std::make_unique<RollingDeploy>();
}

}  // namespace peakproof
