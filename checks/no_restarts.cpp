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
        fields.optional("workloads", workloads_,
                        "Whose containers must not restart. Default: all that no other such check names.", "workload");
        fields.demand(!workloads_.empty() || !fields.given("workloads"), "workloads", "needs at least one name");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override {
        needs.restarts.insert_range(workloads_);
        needs.all_restarts = needs.all_restarts || workloads_.empty();
    }

    std::string question() const override { return "Do pods stay up?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        auto outcome = judge_deaths(evidence, figures);
        if (auto* broken = std::get_if<Broken>(&outcome); broken != nullptr && broken->cause == "oom_killed")
            mention_leak(evidence, *broken);
        return outcome;
    }

private:
    // A larger limit would only put the kill off.
    static void mention_leak(Evidence& evidence, Broken& killed) {
        auto& fix = killed.fixes.front();
        for (const auto& trend : evidence.memory_trends()) {
            if (trend.container.workload != fix.object->name || trend.bytes_a_second <= 0) continue;
            killed.summary += fmt::format(" Its memory had been growing steadily, by {:.2g} MiB a second.",
                                          trend.bytes_a_second / (1 << 20));
            fix.advice =
                "Find what it keeps from each request, and bound that. A larger limit would only put the kill off.";
            return;
        }
    }

    Outcome judge_deaths(Evidence& evidence, Figures& figures) const {
        const Span whole = evidence.timeline();
        std::int64_t pods = 0;
        std::vector<Restart> restarts;
        const auto names = names_judged(evidence);
        for (const auto& name : names) {
            const auto found = evidence.pods_of(name);
            const auto ran = !found ? 0 : std::ranges::count_if(*found, [&](const Pod* pod) {
                return whole.overlaps({pod->appeared, pod->gone.value_or(whole.to)});
            });
            if (ran == 0 && workloads_.empty()) continue;
            if (!found) return found.error();
            if (ran == 0)
                return Doubt{"nothing_to_judge", fmt::format("no pod of {} ran under load.", name),
                             "Send it work, or leave it out."};
            pods += ran;
            for (const auto* pod : *found) restarts.append_range(restarts_of(*pod, whole));
        }
        if (pods == 0) return Doubt{"nothing_to_judge", "no other pod ran under load.", "Leave this check out."};
        const auto excused = std::erase_if(restarts, [&](const Restart& restart) {
            const auto& pod = *restart.state;
            return pod.trouble.starts_with("OOMKilled") && is_on_purpose(evidence, pod.name, pod.at);
        });
        if (restarts.empty()) return judge_processes(evidence, names, pods, excused > 0, figures);

        std::ranges::stable_sort(restarts, {}, [](const Restart& restart) { return restart.state->at; });
        auto broken = blame(evidence, restarts.front(), figures);
        for (auto& fix : broken.fixes) fix.container = container_that_died(evidence, restarts.front());
        std::set<std::string> restarted;
        for (const auto& restart : restarts) restarted.insert(restart.state->name);
        broken.when = Span{restarts.front().state->at - time_dying, restarts.back().state->at};
        broken.condition = "pods were restarting";
        broken.details.push_back(fmt::format("{} in {} of {}.", counted(std::ssize(restarts), "restart"),
                                             restarted.size(), counted(pods, "pod")));
        const auto& first = *restarts.front().state;
        if (const auto words = evidence.last_words(first.name, first.at); broken.cause == "crashed" && !words.empty())
            broken.details.push_back("Its log ends: " + words);
        figures.evidence["restarts"] = restarts.size();
        figures.evidence["pods"] = to_json(restarted);
        return broken;
    }

    static constexpr Duration time_dying = 5s;      ///< Its requests fail before the kubelet tells of its death.
    static constexpr Duration longest_kill = 2min;  ///< From a probe's first failure, through a usual grace period.

    std::set<std::string> names_judged(const Evidence& evidence) const {
        if (!workloads_.empty()) return {workloads_.begin(), workloads_.end()};
        auto names = evidence.rehearsed();
        for (const auto& name : evidence.scenario().needs.restarts) names.erase(name);
        return names;
    }

    // A check that names a workload asks whether it lives through the pressure too.
    bool is_on_purpose(const Evidence& evidence, const std::string& pod, Duration at) const {
        return workloads_.empty() && evidence.pressed(pod, at);
    }

    // On cgroup v1 the kernel kills only the largest process, and a server that forks workers lives on.
    Outcome judge_processes(Evidence& evidence, const std::set<std::string>& names, std::int64_t pods,
                            bool some_excused, Figures& figures) const {
        const auto lives = evidence.containers().value_or(std::vector<ContainerLife>());
        std::set<std::string> counted_in;
        std::int64_t kills = 0;
        std::optional<Span> when;
        const ContainerStarted* first = nullptr;
        for (const auto& life : lives) {
            for (const auto& [at, used] : life.readings) {
                if (!used->oom_kills || !names.contains(life.start->workload) || !evidence.timeline().contains(at))
                    continue;
                counted_in.insert(life.start->workload);
                if (*used->oom_kills == 0) continue;
                if (is_on_purpose(evidence, life.start->pod, at)) {
                    some_excused = true;
                    continue;
                }
                kills += *used->oom_kills;
                if (!when || at - used->over < when->from) first = life.start;
                extend(when, {at - used->over, at});
            }
        }
        if (first == nullptr) {
            Held held{fmt::format("none of {} restarted", counted(pods, "pod")), {pods, 1, "pod", "that ran"}};
            if (some_excused) held.summary += ", but for what a fault's memory pressure killed";
            if (counted_in.empty())
                held.not_shown.push_back(
                    {"oom_kills_unseen", "whether a process was killed for memory while its container lived on"});
            return held;
        }
        figures.evidence["oom_kills"] = kills;
        return Broken{
            .cause = "oom_killed",
            .summary = fmt::format(
                "a process of {} was killed at {} for passing its memory limit, and its container lived on.",
                first->pod, evidence.moment(when->from)),
            .fixes = {{.object = evidence.object_of(first->workload),
                       .setting = Setting::memory_limit,
                       .advice = "Run fewer processes in a container, bound what each keeps, or raise the limit.",
                       .container = first->name}},
            .details = {fmt::format("{} in all.", counted(kills, "kill"))},
            .when = when->widened(0s, time_dying),
            .condition = "processes were being killed for memory"};
    }

    // A container that has died counts at once: its restart may be minutes off.
    static std::vector<Restart> restarts_of(const Pod& pod, Span whole) {
        std::int64_t known = 0;
        std::vector<Restart> restarts;
        for (const auto* state : pod.states) {
            // A Job's pod, or a bare one, may be meant to end.
            const bool ended_well = (state->owner_kind == "Job" || state->workload.empty()) && state->trouble.empty();
            const auto deaths = state->restarts + (state->down && !state->terminating && !ended_well ? 1 : 0);
            if (deaths > known && whole.contains(state->at)) restarts.push_back({&pod, state});
            known = std::max(known, deaths);
        }
        return restarts;
    }

    /// Empty unless just one of the pod's containers ended then.
    static std::string container_that_died(Evidence& evidence, const Restart& restart) {
        const auto then = Span{restart.state->at, restart.state->at}.widened(time_dying, 1s);
        std::set<std::string> names;
        for (const auto& life : evidence.containers().value_or(std::vector<ContainerLife>())) {
            if (life.pod == restart.pod && life.end != nullptr && then.contains(life.end->at))
                names.insert(life.start->name);
        }
        return names.size() == 1 ? *names.begin() : "";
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
