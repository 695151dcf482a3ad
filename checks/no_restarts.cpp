#include <fmt/ranges.h>

#include "checks/facts/workloads.hpp"
#include "checks/verdict.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

struct Restart {
    const Timed<PodState>* state = nullptr;
    bool was_ready = false;
};

class NoRestarts : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workloads", workloads_, "Whose containers must not restart.", "workload");
        fields.demand(!workloads_.empty(), "workloads", "needs at least one name");
    }

    CheckResult judge(const Run& run) const override { return answering("Do pods stay up?", {}, examine(run.history)); }

private:
    CheckResult examine(const History& history) const {
        const auto workloads = workloads_of(history);
        std::int64_t pods = 0;
        for (const auto& name : workloads_) {
            if (!workloads.contains(name) || workloads.at(name).pods.empty())
                return {.cause = "nothing_to_judge",
                        .summary = fmt::format("no pod of {} was seen.", name),
                        .fix = "See that the workload's name is right."};
            pods += std::ssize(workloads.at(name).pods);
        }
        const auto restarts = restarts_in(history);
        if (restarts.empty())
            return {.status = Status::pass, .summary = fmt::format("none of {} restarted", counted(pods, "pod"))};

        const auto& first = restarts.front();
        auto result = blame(history, workloads.at(first.state->workload), first);
        std::set<std::string> restarted;
        for (const auto& restart : restarts) restarted.insert(restart.state->name);
        result.status = Status::fail;
        result.when = Span{first.state->at - 5s, restarts.back().state->at};
        result.condition = "pods were restarting";
        result.details.push_back(fmt::format("{} in {} of {}.", counted(std::ssize(restarts), "restart"),
                                             restarted.size(), counted(pods, "pod")));
        result.evidence["restarts"] = restarts.size();
        result.evidence["pods"] = to_json(restarted);
        return result;
    }

    // A container that has died counts at once: its restart may be minutes off.
    std::vector<Restart> restarts_in(const History& history) const {
        const Span whole = timeline(history);
        std::map<std::string, std::int64_t> counts;
        std::set<std::string> were_ready;
        std::vector<Restart> restarts;
        for (const auto& state : history.all<PodState>()) {
            if (!std::ranges::contains(workloads_, state.workload)) continue;
            const auto deaths = state.restarts + (state.down && !state.terminating ? 1 : 0);
            if (deaths > counts[state.uid] && whole.contains(state.at))
                restarts.push_back({&state, were_ready.contains(state.uid)});
            counts[state.uid] = std::max(counts[state.uid], deaths);
            if (state.ready) were_ready.insert(state.uid);
        }
        return restarts;
    }

    static CheckResult blame(const History& history, const Workload& workload, const Restart& restart) {
        const auto& pod = *restart.state;
        const auto when = moment(history, pod.at);
        if (pod.trouble.starts_with("OOMKilled"))
            return {.cause = "oom_killed",
                    .summary = fmt::format("{} was killed at {} for passing its memory limit.", pod.name, when),
                    .fix =
                        "Bound what it keeps (for Redis, maxmemory and a policy) below the container's limit, or raise "
                        "that."};
        const auto* probe = failed_probe(history, pod);
        if (probe == nullptr || workload.states.empty())
            return {.cause = "crashed",
                    .summary = fmt::format("{} died at {}: {}.", pod.name, when, pod.trouble),
                    .fix = "Read its last log lines, in the report."};
        const auto& settings = *workload.states.back();
        if (restart.was_ready)
            return {.cause = "liveness_restarts",
                    .summary = fmt::format("the liveness probe ({}) killed {} at {}.", settings.liveness_probe,
                                           pod.name, when),
                    .fix = "Let liveness test only the process itself: a restart does not mend what it depends on.",
                    .details = {probe->message}};
        const auto dying =
            std::ranges::find_if(workload.pods, [&](const Pod& each) { return each.last->uid == pod.uid; });
        const Duration ran = pod.at - dying->started.value_or(dying->appeared);
        return {.cause = "restarted_before_ready",
                .summary = fmt::format("{} was restarted at {}, before it was ever Ready: its probes allow {} to "
                                       "start, and it needed more than {}.",
                                       pod.name, when, format_duration(settings.time_to_start),
                                       format_duration(std::max(ran, settings.time_to_start))),
                .fix = "Give it a startup probe that allows for its slowest start, which comes at the peak.",
                .details = {probe->message},
                .evidence = {{"allowed_s", seconds_json(settings.time_to_start)},
                             {"needed_over_s", seconds_json(std::max(ran, settings.time_to_start))}}};
    }

    /// If the kubelet says that a probe killed it: that probe's last failure, or else the kubelet's word.
    static const ClusterEvent* failed_probe(const History& history, const Timed<PodState>& pod) {
        const ClusterEvent* failure = nullptr;
        const ClusterEvent* blamed = nullptr;
        for (const auto& event : history.all<ClusterEvent>()) {
            if (event.object != pod.name || !Span{pod.at - 2min, pod.at + 2s}.contains(event.at)) continue;
            if (event.message.starts_with("Liveness probe") || event.message.starts_with("Startup probe"))
                failure = &event;
            if (event.reason == "Killing" && blamed == nullptr) blamed = failure != nullptr ? failure : &event;
        }
        return blamed;
    }

    std::vector<std::string> workloads_;
};

}  // namespace

std::unique_ptr<Check> make_no_restarts() {
    return std::make_unique<NoRestarts>();
}

}  // namespace peakproof
