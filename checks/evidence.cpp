#include "checks/evidence.hpp"

#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "checks/facts/coverage.hpp"
#include "checks/facts/load.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class Missing {
public:
    explicit Missing(const Run& run) : run_(run), history_(run.history) {}

    std::vector<CheckResult> find(const Verdict& verdict) {
        whole_run();
        if (run_.scenario.checks.empty()) {
            add("checks", "no_checks", "the scenario has no checks, so nothing could have failed.",
                "Add at least one entry under 'checks'.");
        }
        if (!history_.began(Phase::load)) return found_;
        rest();
        for (const auto& load : verdict.load) delivery(load);
        for (std::size_t index = 0; index < verdict.faults.size(); ++index) {
            fault(verdict.faults[index], run_.scenario.faults[index]);
        }
        gaps();
        observers(verdict);
        clocks();
        drift();
        return found_;
    }

private:
    CheckResult& add(std::string name, std::string cause, std::string summary, std::string fix) {
        return found_.emplace_back(CheckResult{.cause = std::move(cause),
                                               .summary = std::move(summary),
                                               .fix = std::move(fix),
                                               .name = std::move(name),
                                               .type = std::string(evidence_type)});
    }

    // Then what else is unfinished needs no fix of its own.
    bool stopped_early() const { return !found_.empty() && found_.front().name == "run"; }

    void whole_run() {
        const auto& endings = history_.all<RunEnded>();
        if (endings.empty() || history_.cut_short) {
            add("run", "history_cut_short", "the history stops before the end of the run.", "Run again.");
        } else if (const auto& end = endings.back(); end.ending != Ending::completed) {
            const std::string_view what = end.ending == Ending::aborted  ? "the run was stopped"
                                          : end.ending == Ending::failed ? "the harness failed"
                                                                         : "the run was interrupted";
            add("run", fmt::format("run_{}", name_of(end.ending)),
                end.message.empty() || end.ending == Ending::interrupted ? fmt::format("{}.", what)
                                                                         : fmt::format("{}: {}", what, end.message),
                end.ending == Ending::interrupted ? "Run again, to the end." : "Remove the cause, and run again.");
        } else if (!history_.began(Phase::load)) {
            add("run", "load_never_began", "the run ended before its load began.", "Run again.");
        }
    }

    void rest() {
        const Duration start = timeline(history_).from;
        std::vector<std::string> unrest;
        for (const auto& [name, state] : states_at<WorkloadState>(history_, start)) {
            if (state->rolling) {
                unrest.push_back(name + " was rolling out");
            } else if (state->ready < state->desired) {
                unrest.push_back(fmt::format("{} had {} of {} pods Ready", name, state->ready, state->desired));
            }
        }
        // Someone's own cluster may have traffic of its own, which keeps it above the minimum.
        const bool shared = !on_lab(history_);
        for (const auto& [name, state] : states_at<AutoscalerState>(history_, start)) {
            const auto replicas = std::max(state->current, state->desired);
            if (replicas <= std::max<std::int64_t>(state->baseline(), 1) || (shared && replicas < state->max)) continue;
            unrest.push_back(
                fmt::format("{} was at {} replicas, above its minimum of {}", state->workload, replicas, state->min));
        }
        backlogs_at(start, unrest);
        if (unrest.empty()) return;
        add("rest", "not_at_rest", fmt::format("the run did not start from rest: {}.", fmt::join(unrest, "; ")),
            "Let the system settle, or use a fresh cluster, and run again.");
    }

    void backlogs_at(Duration start, std::vector<std::string>& unrest) const {
        std::map<Needs::Pair, const LagSample*> latest;
        for (const auto& sample : history_.all<LagSample>()) {
            if (sample.at <= start) latest[{sample.group, sample.topic}] = &sample;
        }
        for (const auto& [key, sample] : latest) {
            const auto behind = [](const auto& partition) { return partition.committed && partition.oldest_age > 10s; };
            if (std::ranges::any_of(sample->partitions, behind)) {
                unrest.push_back(fmt::format("{} had a backlog on {}", sample->group, sample->topic));
            }
        }
    }

    void delivery(const LoadResult& load) {
        const auto name = "load/" + load.name;
        std::int64_t finished = 0;
        std::string error;
        for (const auto& end : history_.all<LoadEnded>()) {
            if (end.load != load.name) continue;
            finished += end.complete && end.error.empty() ? 1 : 0;
            if (!end.error.empty()) error = end.error;
        }
        const auto& total = load.total;
        if (const auto shortfall = find_shortfall(run_, load.name)) {
            auto& result =
                add(name, "load_not_delivered",
                    fmt::format("the generator achieved {}/s of the {}/s requested, from {} to {}.",
                                format_count(std::llround(shortfall->achieved)),
                                format_count(std::llround(shortfall->requested)),
                                moment(history_, shortfall->when.from), moment(history_, shortfall->when.to)),
                    "Give the generator more CPU or more agents, or lower the rate.");
            result.when = shortfall->when;
            result.evidence = {{"requested_per_s", shortfall->requested}, {"achieved_per_s", shortfall->achieved}};
        } else if (finished < run_.scenario.agents || !error.empty() || total.scheduled == 0) {
            add(name, "load_incomplete",
                fmt::format("its schedule did not run to the end; {} sent{}{}", format_count(total.sent),
                            error.empty() ? "." : ": ", error),
                stopped_early() ? "" : "Remove the cause, and run again.");
        } else if (total.ok == 0 || ratio(total.failed - total.shed, total.scheduled) > 0.5) {
            add(name, "load_not_served",
                fmt::format("only {} of {} succeeded, so the system did little of the work of a peak.",
                            format_count(total.ok), counted(total.scheduled, "request")),
                "See that the load's URL, method and headers are right, and that the service works.")
                .evidence = {{"errors", to_json(total.errors)}};
        }
    }

    static std::string condition_of(const Trigger& trigger) {
        std::vector<std::string> parts;
        if (trigger.at) parts.push_back(format_moment(*trigger.at));
        if (!trigger.after.empty()) parts.push_back("the end of " + trigger.after);
        for (const auto& [workload, count] : trigger.replicas) {
            parts.push_back(fmt::format("{} at {} replicas", workload, count));
        }
        return parts.empty() ? "" : fmt::format(" (it waits for {})", fmt::join(parts, " and "));
    }

    void fault(const FaultResult& fault, const FaultEntry& entry) {
        const auto name = "fault/" + fault.name;
        const auto why = fault.missed.empty() ? "." : fmt::format(": {}", fmt::join(fault.missed, "; "));
        const auto load = load_span(history_);
        if (!fault.applied) {
            add(name, "fault_not_applied",
                fmt::format("it never fired{}{}", fault.missed.empty() ? condition_of(entry.trigger) : "", why),
                stopped_early()
                    ? ""
                    : "See that its target exists and that its condition can come true while the load lasts.");
        } else if (!fault.reverted && !entry.part->needs_length()) {
            add(name, "fault_not_settled", "it began, but did not settle" + why,
                stopped_early() ? "" : "See why the new pods do not become Ready, or the old ones do not leave.");
        } else if (!fault.reverted) {
            add(name, "fault_not_reverted", "it was applied, but not seen to be undone" + why,
                "Run 'peakproof recover', and look at its target before running again.");
        } else if (!fault.observed) {
            add(name, "fault_not_observed", "it was applied, but had no visible effect" + why,
                "See that it names the right target, and that the load reaches that target.");
        } else if (!fault.missed.empty()) {
            add(name, "fault_incomplete", "it did not go as planned" + why, "Remove the cause, and run again.");
        } else if (load && *fault.applied >= load->to) {
            add(name, "fault_without_load",
                fmt::format("it fired at {}, after the load had ended.", moment(history_, *fault.applied)),
                "End the load's last stage with 'until: faults_done'.");
        }
    }

    void gaps() {
        std::set<std::string> named;
        for (const auto& gap : history_.all<Gap>()) {
            if (!named.insert(gap.of).second) continue;
            add("gap/" + gap.of, "events_lost",
                fmt::format("events were lost from {} to {}: {}", moment(history_, gap.from), moment(history_, gap.at),
                            gap.reason),
                "Run again.")
                .when = Span{gap.from, gap.at};
        }
    }

    void observers(const Verdict& verdict) {
        std::map<std::string, std::string> errors;
        for (const auto& check : verdict.checks) {
            for (const auto& observer : check.observers) errors[observer];
        }
        for (const auto& coverage : history_.all<Coverage>()) {
            auto& error = errors[coverage.observer];
            if (!coverage.error.empty()) error = coverage.error;
        }
        for (const auto& [observer, error] : errors) {
            const auto blind = blind_spot(history_, observer);
            if (!blind) continue;
            add("observer/" + observer, "observer_blind",
                fmt::format("it saw nothing for {} from {}{}{}", format_duration(blind->length()),
                            moment(history_, blind->from), error.empty() ? "." : ": ", error),
                "See that the agent can reach it throughout, and run again.")
                .when = blind;
        }
    }

    void clocks() {
        for (const auto& clock : history_.all<ClockOffset>()) {
            const Duration doubt = std::chrono::abs(clock.offset) + clock.uncertainty;
            if (doubt <= 1s) continue;
            add("clock/" + clock.of, "clock_uncertain",
                fmt::format("its clock may be {} out, too much to put events in order.", format_duration(doubt)),
                "Run again from a machine nearer to the cluster.");
            return;
        }
    }

    void drift() {
        std::vector<std::string> lines;
        for (const auto& drift : history_.all<Drift>()) {
            if (!drift.undermines) continue;
            lines.push_back(fmt::format("{} {}: here, {}; in production, {}.", drift.workload, drift.setting,
                                        drift.rehearsal, drift.production));
        }
        if (lines.empty()) return;
        add("drift", "differs_from_production",
            fmt::format("the rehearsal differs from production in {} that a peak depends on.",
                        counted(std::ssize(lines), "setting")),
            "Rehearse with production's settings, or declare each under production.differs_in.")
            .details = lines;
    }

    const Run& run_;
    const History& history_;
    std::vector<CheckResult> found_;
};

}  // namespace

std::vector<CheckResult> missing_evidence(const Run& run, const Verdict& verdict) {
    return Missing(run).find(verdict);
}

}  // namespace peakproof
