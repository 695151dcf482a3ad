// kill_pods and evict_pods, which differ only in how a pod is made to go.

#include <fmt/format.h>

#include "harness/faults/pod_removal.hpp"
#include "model/load/random.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class RemovePods : public Fault {
public:
    explicit RemovePods(bool evicts) : evicts_(evicts) {}

    void describe(Fields& fields) override {
        fields.required("workload", workload_, "Whose pods go.", "workload");
        fields.optional("count", count_, "How many go at a time, chosen by the run's seed. Default: 1.");
        fields.optional("times", times_, "How many rounds, each among the pods of the moment. Default: 1.");
        fields.optional("within", within_, "How long each round's replacements may take to be Ready. Default: 3m.");
        fields.demand(count_ >= 1, "count", "must be at least 1");
        fields.demand(times_ >= 1, "times", "must be at least 1");
    }

    bool needs_length() const override { return false; }

    std::string change() const override {
        return fmt::format("{} {} of {}{}", evicts_ ? "evict" : "kill", counted(count_, "pod"), workload_,
                           times_ > 1 ? ", " + counted(times_, "time") : "");
    }

    void inject(FaultContext& context) const override {
        context.workload_path(workload_);
        Random random(context.seed, context.name());
        const auto began = Clock::now();
        std::int64_t refusals = 0;
        for (std::int64_t round = 0; round < times_; ++round) {
            const auto pods = choose_pods(context, workload_, count_, random);
            if (round == 0) context.applied(change());
            if (evicts_) {
                refusals += evict(context, pods, within_);
            } else {
                for (const auto& pod : pods) delete_pod(context, pod, true);
            }
            await_replacement(context, pods, within_);
        }
        context.observed(fmt::format("{} replaced in {}{}", counted(count_ * times_, "pod"),
                                     format_duration(since(began)),
                                     refusals > 0 ? "; a disruption budget said no " + counted(refusals, "time") : ""));
    }

private:
    bool evicts_;
    std::string workload_;
    std::int64_t count_ = 1;
    std::int64_t times_ = 1;
    Duration within_ = 3min;
};

}  // namespace

std::unique_ptr<Fault> make_kill_pods() {
    return std::make_unique<RemovePods>(false);
}

std::unique_ptr<Fault> make_evict_pods() {
    return std::make_unique<RemovePods>(true);
}

}  // namespace peakproof
