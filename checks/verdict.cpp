#include "checks/verdict.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "checks/check_types.hpp"
#include "checks/diagnosis/diagnosis.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/evidence/scale.hpp"
#include "checks/fix_places.hpp"
#include "checks/routed_loads.hpp"
#include "checks/what_is_certain.hpp"
#include "model/history/memory_trends.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

auto last_second_of(const std::string& day) {
    return parse_utc(day + "T23:59:59Z");
}

/// What every check of one run is judged against.
struct Hearing {
    Run run;
    Workloads workloads = workloads_of(run.history);
    std::vector<Delivery> loads;
    std::optional<LateJob> job = late_job(run.history);
    std::optional<Duration> pod_lost = own_pod_lost(run.history);
    std::optional<FullLab> lab = full_lab(run.history, workloads);
};

Doubt crashed(const std::exception& error) {
    return {"check_crashed", fmt::format("the check could not be worked out: {}", error.what()),
            "This is a bug in peakproof. Report it, with the run's history."};
}

Outcome attempt(const Hearing& hearing, const Check& check, Evidence& evidence, Figures& figures) {
    if (!hearing.run.history.began(Phase::load)) return Doubt{"not_run", "not judged: the load never began."};
    try {
        return check.judge(evidence, figures);
    } catch (const std::exception& error) {
        return crashed(error);
    }
}

void put(CheckResult& result, Doubt doubt) {
    result.cause = std::move(doubt.cause);
    result.summary = std::move(doubt.summary);
    result.fix = std::move(doubt.remedy);
    result.details = std::move(doubt.details);
    result.when = doubt.when;
}

/// Why what held is still no pass.
std::optional<Doubt> unearned(const Held& held, const Evidence& evidence, const Hearing& hearing) {
    if (auto doubt = evidence.doubt()) return doubt;
    for (const auto& load : hearing.loads) {
        // Its remedy is given once, with the missing evidence.
        if (load.doubt) return Doubt{load.doubt->cause, load.doubt->summary};
    }
    if (hearing.loads.empty()) return Doubt{"no_requests", "the scenario has no load.", "Add one under 'load'."};
    const auto& exposure = held.exposure;
    if (const auto needed = std::max<std::int64_t>(1, exposure.needed); exposure.tried < needed) {
        return Doubt{"too_little_exposure",
                     fmt::format("it was tested by {}, and a pass needs {}.", exposure.words(), format_count(needed)),
                     exposure.remedy};
    }
    const Duration length = evidence.timeline().length();
    if (held.time_limit > out_of_reach * length) {
        return cannot_break(
            fmt::format("it is {}, and the run lasted {}", format_duration(*held.time_limit), format_duration(length)));
    }
    return std::nullopt;
}

/// The only maker of a pass.
void conclude(CheckResult& result, Held held, const Evidence& evidence, const Hearing& hearing) {
    const auto doubt = unearned(held, evidence, hearing);
    result.exposure = std::move(held.exposure);
    result.summary = std::move(held.summary);
    result.details = std::move(held.details);
    if (!doubt) {
        result.status = Status::pass;
        result.not_shown = std::move(held.not_shown);
        return;
    }
    result.cause = doubt->cause;
    result.summary += '.';
    result.details.push_back("That is no pass, since " + doubt->summary);
    result.fix = doubt->remedy;
}

/// Why a failure may be the rehearsal's own doing.
std::optional<Doubt> excuse_for(const Broken& broken, const Evidence& evidence, const Hearing& hearing) {
    // Load is counted by the second, so what a Job's last moment caused may seem to follow it.
    if (hearing.job && broken.when.value_or(Span{}).from <= hearing.job->ended + 1s) {
        return Doubt{hearing.job->doubt.cause, "A Job had yet to finish, which could explain it."};
    }
    // The kubelet tells of a death a few seconds after the first call has failed.
    if (hearing.pod_lost && broken.when && broken.when->from >= *hearing.pod_lost - 5s)
        return Doubt{"own_pod_lost", "One of peakproof's own pods was lost then, which could explain it."};
    if (hearing.lab && (!broken.when || broken.when->from >= hearing.lab->from))
        return Doubt{hearing.lab->doubt.cause, "The lab had run out of room for pods, which could explain it."};
    if (broken.excuse) return excused_by(*broken.excuse);
    auto doubt = broken.by_absence ? evidence.doubt() : std::nullopt;
    if (doubt) doubt->summary = "That is only what was seen, since " + doubt->summary;
    return doubt;
}

std::vector<Fix> placed(std::vector<Fix> fixes, const Evidence& evidence, const Hearing& hearing) {
    for (const auto& model : hearing.run.history.all<ScaleModel>()) restore_size(fixes, model, evidence);
    add_places(fixes, evidence);
    return fixes;
}

void conclude(CheckResult& result, Broken broken, const Evidence& evidence, const Hearing& hearing) {
    const auto excuse = excuse_for(broken, evidence, hearing);
    put(result, {std::move(broken.cause), std::move(broken.summary), "", std::move(broken.details), broken.when});
    if (const auto& strain = broken.excuse) {
        result.evidence["generator_lateness_s"] = seconds_json(strain->lateness);
        result.evidence["host_saturated"] = strain->saturated;
        result.evidence["host_stall_s"] = seconds_json(strain->stall);
    }
    if (excuse) {
        result.cause = excuse->cause;
        result.details.push_back(excuse->summary);
        result.fix = excuse->remedy;
        return;
    }
    result.status = Status::fail;
    result.condition = std::move(broken.condition);
    result.fixes = placed(std::move(broken.fixes), evidence, hearing);
    result.fix = fmt::to_string(fmt::join(result.fixes | std::views::transform(&Fix::words), " "));
}

void conclude(CheckResult& result, Doubt doubt, const Evidence& evidence, const Hearing& hearing) {
    result.fixes = placed(std::move(doubt.fixes), evidence, hearing);
    put(result, std::move(doubt));
}

void apply_waiver(CheckResult& result, const CheckEntry& entry, bool is_doubt, const Header& header) {
    const auto* waiver = entry.part->waiver();
    if (waiver == nullptr) return;
    // Nobody chose to have that question asked, so its doubts may be waived too.
    const bool waivable_doubt = is_doubt && is_judged_unasked(entry.type) && result.cause != "check_crashed";
    result.waiver = *waiver;
    result.waived = (result.status == Status::fail || waivable_doubt) && waiver->in_force(header);
}

/// A forecast's word on a check that its model does not play. Only a real run's `conclude` can have made that a pass.
std::optional<CheckResult> carried_result(const History& history, const CheckEntry& entry) {
    for (const auto& forecast : history.all<Forecast>()) {
        const auto carried = std::ranges::find(forecast.carried, entry.name, &Forecast::Carried::name);
        if (carried == forecast.carried.end()) continue;
        CheckResult result;
        result.name = entry.name;
        result.type = entry.type;
        result.question = entry.part->question();
        put(result, {carried->cause, (carried->cause == "not_modelled" ? "" : "in the run, ") + carried->summary,
                     carried->fix});
        if (carried->held) result.status = *carried->held ? Status::pass : Status::fail;
        apply_waiver(result, entry, !carried->held, history.header);
        return result;
    }
    return std::nullopt;
}

CheckResult judge_one(const Hearing& hearing, const CheckEntry& entry) {
    if (auto carried = carried_result(hearing.run.history, entry)) return std::move(*carried);
    CheckResult result;
    result.name = entry.name;
    result.type = entry.type;
    result.question = entry.part->question();
    Evidence evidence(hearing.run, hearing.workloads);
    std::variant<Held, Broken, Doubt> outcome = attempt(hearing, *entry.part, evidence, result);
    std::visit([&](auto& each) { conclude(result, std::move(each), evidence, hearing); }, outcome);
    result.sources = evidence.sources();
    apply_waiver(result, entry, std::holds_alternative<Doubt>(outcome), hearing.run.history.header);
    return result;
}

/// Those that had something to say. What keeps every check from passing is said once, elsewhere.
std::vector<CheckResult> judge_unasked(const Hearing& hearing, const std::vector<CheckResult>& asked) {
    const auto exhausted = [](const CheckResult& check) {
        return check.type == "db_connections" && check.status == Status::fail;
    };
    const bool unfinished =
        stopped_early(hearing.run.history) ||
        std::ranges::any_of(hearing.loads, [](const Delivery& load) { return load.doubt.has_value(); });
    std::vector<CheckResult> results;
    for (const auto& entry : unasked_checks(hearing.run.scenario)) {
        if (entry.type == "pools_fit" && std::ranges::any_of(asked, exhausted)) continue;
        // A model's pods never crash, which shows nothing.
        const bool is_played = hearing.run.history.all<Forecast>().empty() || entry.type == "pools_fit";
        if (!is_played && !carried_result(hearing.run.history, entry)) continue;
        auto result = judge_one(hearing, entry);
        if (result.status == Status::inconclusive && (unfinished || result.cause == "nothing_to_judge")) continue;
        results.push_back(std::move(result));
    }
    return results;
}

/// Each cause that the diagnosis finds is a failure of its own.
void add_causes(const Hearing& hearing, std::vector<CheckResult>& checks) try {
    Evidence evidence(hearing.run, hearing.workloads);
    int found = 0;
    for (auto& [broken, figures, exhibit] : diagnose(evidence, checks)) {
        auto& cause = checks.emplace_back();
        cause.name = ++found == 1 ? "cause" : fmt::format("cause-{}", found);
        cause.type = diagnosis_type;
        cause.question = "What gave way first?";
        cause.evidence = std::move(figures);
        cause.exhibit = std::move(exhibit);
        conclude(cause, std::move(broken), evidence, hearing);
    }
    demote_consequences(evidence, checks);
} catch (const std::exception& error) {
    auto& cause = checks.emplace_back();
    cause.name = "cause";
    cause.type = diagnosis_type;
    put(cause, crashed(error));
}

CheckResult result_of(Lack lack) {
    CheckResult result;
    result.name = std::move(lack.name);
    result.type = evidence_type;
    result.evidence = std::move(lack.figures);
    put(result, std::move(lack.doubt));
    return result;
}

void mention_outside_hosts(Verdict& verdict) {
    if (verdict.outside_hosts.empty()) return;
    const auto hosts = fmt::to_string(fmt::join(verdict.outside_hosts, ", "));
    verdict.not_shown.push_back({"outside_hosts", fmt::format("how the system works with {}, outside the lab, which "
                                                              "pods tried to reach and were refused",
                                                              hosts)});
    for (auto& check : verdict.checks) {
        if (check.status != Status::fail && (check.type != evidence_type || check.cause != "load_not_served")) continue;
        check.details.push_back(fmt::format("Pods were kept from {}, outside the lab, which may explain it.", hosts));
    }
}

void mention_jobs_left_running(const History& history, Verdict& verdict) {
    for (const auto& left : history.all<JobLeftRunning>()) {
        for (auto& check : verdict.checks | std::views::filter(&CheckResult::blocks)) {
            check.details.push_back(
                fmt::format("The load began while the Job {0} was running. If that is a migration, it may explain "
                            "this: add `jobs: {{{0}: finishes}}`.",
                            left.job));
        }
    }
}

// Names the failures that a symptom coincided with, or else the faults.
void explain(CheckResult& symptom, const Run& run, const Verdict& verdict) {
    std::vector<std::string> conditions;
    json::array causes;
    const auto coincides = [&](const CheckResult& other) {
        return other.status == Status::fail && !other.condition.empty() && other.when &&
               other.when->widened(1s, 1s).overlaps(*symptom.when);
    };
    // What began much later did not bring it on.
    const auto was_early = [&](const CheckResult& other) {
        return coincides(other) && other.when->from <= symptom.when->from + 15s;
    };
    const bool some_were_early = std::ranges::any_of(verdict.checks, was_early);
    for (const auto& other : verdict.checks) {
        if (some_were_early ? !was_early(other) : !coincides(other)) continue;
        conditions.push_back(other.condition);
        causes.emplace_back(other.name);
    }
    if (!causes.empty()) {
        symptom.fix = "Mend the cause above first; this may well follow.";
        symptom.evidence["coincides_with"] = causes;
    }
    for (const auto& fault : verdict.faults) {
        const auto span = fault_span(run.history, fault.name);
        if (causes.empty() && span && span->widened(1s, 0s).contains(symptom.when->from)) {
            conditions.push_back(fault.name + " was in force");
        }
    }
    if (conditions.empty()) return;
    if (symptom.summary.ends_with('.')) symptom.summary.pop_back();
    symptom.summary += fmt::format(", while {}.", fmt::join(conditions, " and "));
}

std::pair<int, std::pair<int, Duration>> rank(const CheckResult& result) {
    if (result.blocks() && !result.condition.empty()) return {0, order_of(result)};
    if (result.blocks()) return {1, {}};
    if (result.status == Status::inconclusive && !result.waived) return {result.type == evidence_type ? 2 : 3, {}};
    return {result.waived ? 4 : 5, {}};
}

Decision decide(const std::vector<CheckResult>& checks) {
    if (std::ranges::any_of(checks, &CheckResult::blocks)) return Decision::no_go;
    const auto has = [&](Status status) {
        return std::ranges::any_of(checks,
                                   [&](const CheckResult& check) { return check.status == status && !check.waived; });
    };
    return has(Status::pass) && !has(Status::inconclusive) ? Decision::go : Decision::inconclusive;
}

}  // namespace

void Waiver::describe(Fields& fields) {
    fields.required("reason", reason, "Why a failure is accepted. It is shown beside the verdict.");
    fields.required("expires", expires, "The last day on which the waiver holds, such as 2030-01-31.");
    fields.demand(reason.find_first_not_of(" \t\r\n") != std::string::npos, "reason", "must not be empty");
    try {
        last_second_of(expires);
    } catch (const BadInput&) {
        fields.demand(false, "expires", "expected a date, such as 2030-01-31");
    }
}

bool Waiver::in_force(const Header& header) const {
    return parse_utc(header.started) <= last_second_of(expires);
}

Verdict judge(const Run& recorded) {
    const auto scenario = as_routed(recorded);
    const Run run{scenario, recorded.history};
    Hearing hearing{run};
    Verdict verdict{.not_shown = routes_bypassed(run.history), .outside_hosts = outside_hosts(run.history)};
    for (const auto& name : std::views::keys(run.scenario.load)) {
        const auto& load = hearing.loads.emplace_back(delivery_of(run, name));
        verdict.load.push_back({name, load.total});
        if (load.not_shown) verdict.not_shown.push_back(*load.not_shown);
    }
    for (const auto& entry : run.scenario.faults) verdict.faults.push_back(fault_result(run.history, entry));
    std::set<SourceId> sources;
    for (const auto& entry : run.scenario.checks)
        sources.insert_range(verdict.checks.emplace_back(judge_one(hearing, entry)).sources);
    const bool all_waived = !verdict.checks.empty() && std::ranges::all_of(verdict.checks, &CheckResult::waived);
    verdict.checks.append_range(judge_unasked(hearing, verdict.checks));
    add_causes(hearing, verdict.checks);
    mark_cut_short(run.history, verdict.checks);
    if (!run.history.all<Rehearsed>().empty() && run.history.all<ContainerUsage>().empty())
        verdict.not_shown.push_back({"containers_unseen", "how much CPU and memory the containers used"});
    const auto is_limited = [](const ContainerStarted& container) { return container.memory_limit.has_value(); };
    if (!std::ranges::contains(verdict.checks, "memory_lasts", &CheckResult::type) &&
        std::ranges::any_of(run.history.all<ContainerStarted>(), is_limited))
        verdict.not_shown.push_back(
            {"slow_leak_unseen", fmt::format("whether memory leaks, which takes {} of steady load",
                                             format_duration(MemoryTrends::shortest))});
    const bool cut_short = stopped_early(run.history).has_value();
    for (auto& check : verdict.checks) {
        if (check.status == Status::fail && check.condition.empty() && check.when) explain(check, run, verdict);
        // What a check lacks in a run that stopped early is the rest of the run.
        if (check.status == Status::inconclusive && cut_short) check.fix.clear();
    }
    for (auto& lack : missing_evidence(run, hearing.workloads, hearing.loads, sources))
        verdict.checks.push_back(result_of(std::move(lack)));
    for (const auto& forecast : run.history.all<Forecast>()) {
        for (const auto& [cause, summary, remedy] : forecast.unknowns)
            verdict.checks.push_back(result_of({"forecast", {cause, summary, remedy}}));
    }
    if (hearing.lab) verdict.checks.push_back(result_of({"lab", hearing.lab->doubt}));
    auto leniency = leniency_of(run, hearing.workloads);
    for (auto& lack : leniency.lacks) verdict.checks.push_back(result_of(std::move(lack)));
    verdict.not_shown.append_range(leniency.not_shown);
    if (all_waived) {
        verdict.checks.push_back(
            result_of({"checks",
                       {"all_waived", "every check failed under a waiver, so nothing was shown to hold.",
                        "Mend a failure, or add a check."}}));
    }
    mention_outside_hosts(verdict);
    mention_jobs_left_running(run.history, verdict);
    std::ranges::stable_sort(verdict.checks, {}, rank);
    verdict.decision = decide(verdict.checks);
    return verdict;
}

ExitCode exit_code(const Verdict& verdict) {
    return exit_code(verdict.decision);
}

}  // namespace peakproof
