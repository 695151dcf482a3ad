#include "harness/conductor/timeline.hpp"

#include <future>
#include <ranges>

#include <fmt/format.h>

#include "harness/conductor/readiness.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

// For every agent to get ready, and for kube-proxy to route to the last pod that became Ready.
constexpr Duration lead_time = 1500ms;
constexpr Duration least_aftermath = 3s;
constexpr Duration quiet_counts = 4500ms;
constexpr Duration longest_extra_hold = 3min;
constexpr Duration forever = 24h * 365;

class Timeline {
public:
    Timeline(const FaultTools& tools, std::optional<GuardRail> guard_rail, OwnPods& own_pods, Halt& halt,
             Progress progress)
        : scenario_(tools.scenario),
          guard_rail_(guard_rail),
          own_pods_(own_pods),
          tools_(tools),
          log_(tools.log),
          halt_(halt),
          progress_(std::move(progress)) {
        for (const auto& load : std::views::values(scenario_.load)) {
            fixed_length_ = std::max(fixed_length_, load.plan.fixed_length());
            open_ended_ = open_ended_ || load.plan.open_ended();
        }
        for (const auto& fault : scenario_.faults) turns_[fault.part->target()];
    }

    void play() {
        start_ = log_.now() + lead_time;
        own_pods_.tell_agents("start", to_json(start_));
        await([&] { return log_.now() >= start_; });
        log_.record(PhaseBegan{Phase::load}, start_);
        for (const auto& fault : scenario_.faults) {
            const auto earlier =
                faults_.contains(fault.trigger.after) ? faults_.at(fault.trigger.after) : std::shared_future<bool>();
            faults_[fault.name] =
                std::async(std::launch::async, [this, &fault, earlier] { return fire(fault, earlier); });
        }

        await([&] { return std::ranges::count_if(std::views::values(faults_), join_if_over) == std::ssize(faults_); });
        const auto release_at =
            std::max(start_ + fixed_length_, log_.now() + std::max(least_aftermath, scenario_.needs.after_faults));
        await([&] { return log_.now() >= release_at || load_ended(); });
        hold_while_memory_climbs();
        own_pods_.tell_agents("release");
        await([&] { return load_ended(); });
        drain();
    }

    void wind_up() {
        try {
            own_pods_.tell_agents("stop");
        } catch (const std::exception& error) {
            halt_.raise(Ending::failed, error.what());
        }
        for (const auto& fault : std::views::values(faults_)) fault.wait();
    }

private:
    // Only wait() joins the thread, which keeps its stack until then.
    static bool join_if_over(const std::shared_future<bool>& fault) {
        if (fault.wait_for(0s) != std::future_status::ready) return false;
        fault.wait();
        return true;
    }

    // A warm-up levels off and a leak does not, and only more of the load tells which this is.
    void hold_while_memory_climbs() {
        const auto is_waived = [](const CheckEntry& check) {
            return check.type == "memory_lasts" && check.part->waiver() != nullptr;
        };
        if (!tools_.on_lab || !open_ended_ || std::ranges::any_of(scenario_.checks, is_waived)) return;
        Duration next_look{};
        const auto settled = [&] {
            next_look = log_.now() + 1s;
            return log_.read([&](const Latest& latest) {
                const auto ran_out = [](const PodState& pod) { return pod.trouble.starts_with("OOMKilled"); };
                return latest.memory.ending_within(scenario_.peak_lasts).empty() ||
                       std::ranges::any_of(std::views::values(latest.pods), ran_out);
            });
        };
        if (settled()) return;
        progress_(fmt::format("Memory is still climbing, so the load goes on until it levels off, for at most {}",
                              format_duration(longest_extra_hold)));
        // As a heap levels off, the trend comes and goes from one look to the next.
        constexpr int level_looks_needed = 10;
        int level_looks = 0;
        const auto stays_level = [&] {
            if (log_.now() >= next_look) level_looks = settled() ? level_looks + 1 : 0;
            return level_looks >= level_looks_needed;
        };
        await([&] { return stays_level() || load_ended(); }, longest_extra_hold);
    }

    bool load_ended() const {
        return log_.read([](const Latest& latest) { return std::ssize(latest.loads_ended); }) ==
               std::ssize(scenario_.load) * scenario_.agents;
    }

    bool schedule_over() const { return !open_ended_ && log_.now() > start_ + fixed_length_ + 1s; }

    void await(const std::function<bool()>& condition, Duration timeout = forever) {
        wait_for(
            [&] {
                log_.read([&](const Latest& latest) { guard(latest); });
                return !halt_.raised() && condition();
            },
            timeout, halt_.token());
    }

    void guard(const Latest& latest) {
        for (const auto& ended : latest.loads_ended) {
            if (!ended.error.empty())
                halt_.raise(Ending::failed, fmt::format("the load {} failed: {}", ended.load, ended.error));
            if (!ended.complete)
                halt_.raise(
                    Ending::aborted,
                    fmt::format("the agent stopped the load {}, having heard nothing from the CLI", ended.load));
        }
        if (!guard_rail_) return;
        if (const auto breach = broken_guard_rail(latest, *guard_rail_); !breach.empty())
            halt_.raise(Ending::aborted, breach);
    }

    /// Returns why the fault cannot fire, or nothing once its time has come.
    std::string await_trigger(const Trigger& trigger, const std::shared_future<bool>& earlier) const {
        if (earlier.valid() && !earlier.get())
            return fmt::format("it was to follow {}, which never fired", trigger.after);
        const auto due = std::max(start_ + trigger.at.value_or(0s), log_.now() + trigger.pause);
        if (!sleep_until(log_.origin() + due, halt_.token())) throw Interrupted();
        std::string unmet;
        const auto met_or_too_late = [&] {
            unmet = log_.read([&](const Latest& latest) { return unmet_replicas(latest, trigger, log_.now()); });
            return unmet.empty() || schedule_over();
        };
        wait_for(met_or_too_late, trigger.wait_at_most, halt_.token(), 100ms);
        if (!unmet.empty()) return "its condition never came true: " + unmet;
        return schedule_over() ? "the load had ended before it could fire" : "";
    }

    bool fire(const FaultEntry& fault, const std::shared_future<bool>& earlier) const {
        const auto missed = [&](const std::string& why) {
            log_.record(FaultEvent{fault.name, FaultStage::missed, why});
        };
        std::unique_lock turn(turns_.at(fault.part->target()), std::defer_lock);
        try {
            if (const auto why = await_trigger(fault.trigger, earlier); !why.empty()) {
                missed(why);
                return false;
            }
            if (fault.part->target()) turn.lock();
            if (halt_.raised()) throw Interrupted();
        } catch (const Interrupted&) {
            missed("the run was stopped before it fired");
            return false;
        }
        const bool applied = FaultContext(tools_, fault).run();
        if (applied && schedule_over()) missed("the load ended before it did; end a rate with `until: faults_done`");
        return applied;
    }

    /// Each agent has read each output since the last commit, and found everything or waited long enough.
    bool reconciled(const Latest& latest) const {
        const auto final = [&](const Reconciled& tally) {
            return tally.read_at >= std::max(latest.lag_changed, tally.load_ended) + 2s &&
                   (tally.missing == 0 ||
                    tally.read_at >= tally.load_ended + scenario_.needs.outputs.at(tally.output).within);
        };
        return std::ranges::count_if(std::views::values(latest.reconciled), final) ==
               std::ssize(scenario_.needs.outputs) * scenario_.agents;
    }

    void drain() {
        log_.record(PhaseBegan{Phase::drain});
        // Completed work may trail its commit, so the counts must also have stood still.
        const auto drained = [&](const Latest& latest) {
            return backlog(latest, scenario_.needs).empty() &&
                   above_baseline(latest, scenario_.needs.scale_in, scenario_.needs).empty() && reconciled(latest) &&
                   log_.now() - std::max(latest.counts_changed, latest.lag_changed) > quiet_counts;
        };
        // The last messages must have had time to show as lag.
        await([] { return false; }, scenario_.needs.lags.empty() && scenario_.needs.queues.empty() ? 0s : 2s);
        if (scenario_.needs.drain > 0s || !scenario_.needs.lags.empty())
            await([&] { return log_.read(drained); }, scenario_.needs.drain + quiet_counts);
    }

    const Scenario& scenario_;
    std::optional<GuardRail> guard_rail_;
    OwnPods& own_pods_;
    FaultTools tools_;
    RunLog& log_;
    Halt& halt_;
    Progress progress_;
    Duration start_{};
    Duration fixed_length_{};
    bool open_ended_ = false;
    mutable std::map<std::optional<FaultTarget>, std::mutex> turns_;
    std::map<std::string, std::shared_future<bool>> faults_;  ///< Each says whether it was applied.
};

}  // namespace

void play_timeline(const FaultTools& tools, const std::optional<GuardRail>& guard_rail, OwnPods& own_pods, Halt& halt,
                   const Progress& progress) {
    Timeline timeline(tools, guard_rail, own_pods, halt, progress);
    try {
        timeline.play();
    } catch (const std::exception& error) {
        halt.raise(Ending::failed, error.what());
        timeline.wind_up();
    }
}

}  // namespace peakproof
