#include <algorithm>

#include <fmt/format.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class StopsWhenAsked : public Check {
public:
    void describe(Fields& /*fields*/) override {}

    std::string question() const override { return "Do pods stop when they are asked to?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto lives = evidence.containers();
        if (!lives) return lives.error();
        std::set<const Pod*> asked;
        std::vector<const ContainerLife*> killed;
        for (const auto& life : *lives) {
            const auto* end = life.end;
            if (end == nullptr || !end->grace || end->exit_code < 0 || life.pod->killed || !life.pod->terminating ||
                !evidence.timeline().contains(*life.pod->terminating))
                continue;
            asked.insert(life.pod);
            if (end->exit_code == by_sigkill && end->at - *life.pod->terminating >= *end->grace - watch_delay)
                killed.push_back(&life);
        }
        if (asked.empty())
            return Doubt{"nothing_to_judge", "no pod was asked to stop.", "Add a rolling_deploy or evict_pods."};
        if (killed.empty())
            return Held{fmt::format("{} stopped within the grace period", counted(std::ssize(asked), "pod")),
                        {std::ssize(asked), 1, "pod", "asked to stop"}};

        const auto end_of = [](const ContainerLife* life) { return life->end->at; };
        const auto& first = **std::ranges::min_element(killed, {}, end_of);
        figures.evidence = {
            {"killed", killed.size()}, {"asked", asked.size()}, {"grace_s", seconds_json(first.end->grace)}};
        auto broken = blame(evidence, first, container_in_words(*first.start, *lives));
        broken.details = {fmt::format("{} killed, in {} asked to stop.", counted(std::ssize(killed), "container"),
                                      counted(std::ssize(asked), "pod"))};
        broken.when = Span{first.end->at - watch_delay, end_of(*std::ranges::max_element(killed, {}, end_of))};
        broken.condition = "old pods were being killed";
        return broken;
    }

private:
    static constexpr std::int64_t by_sigkill = 137;
    static constexpr Duration watch_delay = 2s;  ///< Either end of the grace period may be seen a second late.
    static constexpr Duration time_to_drain = 10s;

    static Broken blame(const Evidence& evidence, const ContainerLife& life, const std::string& name) {
        const auto grace = *life.end->grace;
        const auto workload = evidence.object_of(life.start->workload);
        const auto when = evidence.moment(life.end->at);
        if (const auto sleep = life.start->pre_stop_sleep; sleep && *sleep + watch_delay >= grace) {
            return {.cause = "grace_period_too_short",
                    .summary = fmt::format(
                        "{} was killed at {}: its preStop sleep of {} left no time to stop in a grace period of {}.",
                        name, when, format_duration(*sleep), format_duration(grace)),
                    .fixes = {{workload, Setting::grace_period, grace, *sleep + time_to_drain, Bound::at_least}}};
        }
        return {.cause = "sigterm_ignored",
                .summary =
                    fmt::format("{} did not stop on SIGTERM, and was killed at {} when its grace period of {} ended.",
                                name, when, format_duration(grace)),
                .fixes = {
                    {.object = workload,
                     .advice =
                         "Have it exit on SIGTERM. A shell that starts it must do so with `exec`, and a first process "
                         "with no handler ignores the signal. If it was still finishing work, raise "
                         "terminationGracePeriodSeconds.",
                     .container = life.start->name}}};
    }
};

}  // namespace

std::unique_ptr<Check> make_stops_when_asked() {
    return std::make_unique<StopsWhenAsked>();
}

}  // namespace peakproof
