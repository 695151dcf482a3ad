#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

struct Restart {
    const Pod* pod = nullptr;
    const Timed<PodState>* state = nullptr;
};

class NoRestarts : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("workloads", workloads_, "Whose containers must not restart.", "workload");
        fields.demand(!workloads_.empty(), "workloads", "needs at least one name");
    }

    std::string question() const override { return "Do pods stay up?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const Span whole = evidence.timeline();
        std::int64_t pods = 0;
        std::vector<Restart> restarts;
        for (const auto& name : workloads_) {
            const auto found = evidence.pods_of(name);
            if (!found) return found.error();
            const auto ran = std::ranges::count_if(
                *found, [&](const Pod* pod) { return whole.overlaps({pod->appeared, pod->gone.value_or(whole.to)}); });
            if (ran == 0)
                return Doubt{"nothing_to_judge", fmt::format("no pod of {} ran under load.", name),
                             "Send it work, or leave it out."};
            pods += ran;
            for (const auto* pod : *found) restarts.append_range(restarts_of(*pod, whole));
        }
        if (restarts.empty())
            return Held{fmt::format("none of {} restarted", counted(pods, "pod")), {pods, 1, "pod", "that ran"}};

        std::ranges::stable_sort(restarts, {}, [](const Restart& restart) { return restart.state->at; });
        auto broken = blame(evidence, restarts.front(), figures);
        std::set<std::string> restarted;
        for (const auto& restart : restarts) restarted.insert(restart.state->name);
        broken.when = Span{restarts.front().state->at - time_dying, restarts.back().state->at};
        broken.condition = "pods were restarting";
        broken.details.push_back(fmt::format("{} in {} of {}.", counted(std::ssize(restarts), "restart"),
                                             restarted.size(), counted(pods, "pod")));
        figures.evidence["restarts"] = restarts.size();
        figures.evidence["pods"] = to_json(restarted);
        return broken;
    }

private:
    static constexpr Duration time_dying = 5s;      ///< Its requests fail before the kubelet tells of its death.
    static constexpr Duration longest_kill = 2min;  ///< From a probe's first failure, through a usual grace period.

    // A container that has died counts at once: its restart may be minutes off.
    static std::vector<Restart> restarts_of(const Pod& pod, Span whole) {
        std::int64_t known = 0;
        std::vector<Restart> restarts;
        for (const auto* state : pod.states) {
            const auto deaths = state->restarts + (state->down && !state->terminating ? 1 : 0);
            if (deaths > known && whole.contains(state->at)) restarts.push_back({&pod, state});
            known = std::max(known, deaths);
        }
        return restarts;
    }

    static Broken blame(const Evidence& evidence, const Restart& restart, Figures& figures) {
        const auto& pod = *restart.state;
        const auto when = evidence.moment(pod.at);
        const auto workload = evidence.object_of(pod.workload);
        if (pod.trouble.starts_with("OOMKilled"))
            return {.cause = "oom_killed",
                    .summary = fmt::format("{} was killed at {} for passing its memory limit.", pod.name, when),
                    .fixes = {{.object = workload,
                               .setting = Setting::memory_limit,
                               .advice = "Bound what it keeps (for Redis, maxmemory and a policy) below the "
                                         "container's limit, or raise that."}}};
        const auto* probe = failed_probe(evidence, pod);
        const auto* settings = evidence.settings_of(pod.workload);
        if (probe == nullptr || settings == nullptr)
            return {.cause = "crashed",
                    .summary = fmt::format("{} died at {}: {}.", pod.name, when, pod.trouble),
                    .fixes = {{.advice = "Read its last log lines, in the report."}}};
        if (restart.pod->ready && *restart.pod->ready < pod.at)
            return {
                .cause = "liveness_restarts",
                .summary =
                    fmt::format("the liveness probe ({}) killed {} at {}.", settings->liveness_probe, pod.name, when),
                .fixes =
                    {{.object = workload,
                      .setting = Setting::liveness_probe,
                      .from = settings->liveness_probe,
                      .advice =
                          "Let liveness test only the process itself: a restart does not mend what it depends on."}},
                .details = {probe->message}};
        const Duration needed =
            std::max(pod.at - restart.pod->started.value_or(restart.pod->appeared), settings->time_to_start);
        figures.evidence = {{"allowed_s", seconds_json(settings->time_to_start)},
                            {"needed_over_s", seconds_json(needed)}};
        return {
            .cause = "restarted_before_ready",
            .summary = fmt::format("{} was restarted at {}, before it was ever Ready: its probes allow {} to "
                                   "start, and it needed more than {}.",
                                   pod.name, when, format_duration(settings->time_to_start), format_duration(needed)),
            .fixes = {{.object = workload,
                       .setting = Setting::startup_probe,
                       .from = settings->time_to_start,
                       .advice =
                           "Give it a startup probe that allows for its slowest start, which comes at the peak."}},
            .details = {probe->message}};
    }

    /// If the kubelet says that a probe killed it: that probe's last failure, or else the kubelet's word.
    static const ClusterEvent* failed_probe(const Evidence& evidence, const Timed<PodState>& pod) {
        const ClusterEvent* failure = nullptr;
        const ClusterEvent* blamed = nullptr;
        for (const auto& event : evidence.cluster_events()) {
            if (event.object != pod.name || !Span{pod.at - longest_kill, pod.at + 2s}.contains(event.at)) continue;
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
