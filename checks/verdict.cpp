#include "checks/verdict.hpp"

#include <fmt/ranges.h>

#include "checks/evidence.hpp"
#include "checks/facts/coverage.hpp"
#include "checks/facts/load.hpp"

namespace peakproof {
namespace {

auto last_second_of(const std::string& day) {
    return parse_utc(day + "T23:59:59Z");
}

CheckResult attempt(const Run& run, const Check& check) {
    if (!run.history.began(Phase::load)) return {.cause = "not_run", .summary = "not judged: the load never began."};
    try {
        return check.judge(run);
    } catch (const std::exception& error) {
        return {.cause = "check_crashed",
                .summary = fmt::format("the check could not be worked out: {}", error.what()),
                .fix = "This is a bug in peakproof. Report it, with the run's history."};
    }
}

CheckResult judge_one(const Run& run, const CheckEntry& entry) {
    auto result = attempt(run, *entry.part);
    result.name = entry.name;
    result.type = entry.type;
    for (const auto& observer : result.observers) {
        if (result.status != Status::pass || !blind_spot(run.history, observer)) continue;
        result.status = Status::inconclusive;
        result.cause = "observer_blind";
        result.details.push_back(
            fmt::format("That is only what was seen: {} was blind for part of the run.", observer));
    }
    return result;
}

FaultResult fault_result(const History& history, const FaultEntry& entry) {
    FaultResult result{.name = entry.name, .type = entry.type};
    for (const auto& event : history.all<FaultEvent>()) {
        if (event.fault != entry.name) continue;
        if (event.stage == FaultStage::applied && !result.applied) result.applied = event.at;
        if (event.stage == FaultStage::reverted) result.reverted = event.at;
        if (event.stage == FaultStage::missed) result.missed.push_back(event.detail);
        if (event.stage == FaultStage::observed) {
            result.observed = event.at;
            result.effect = event.detail;
        }
    }
    return result;
}

// Names the failures that a symptom coincided with, or else the faults.
void explain(CheckResult& symptom, const Run& run, const Verdict& verdict) {
    std::vector<std::string> conditions;
    json::array causes;
    for (const auto& other : verdict.checks) {
        if (other.status != Status::fail || other.condition.empty()) continue;
        if (!other.when || !other.when->widened(1s, 1s).overlaps(*symptom.when)) continue;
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

int rank(const CheckResult& result) {
    if (result.blocks()) return result.condition.empty() ? 1 : 0;
    if (result.status == Status::inconclusive) return result.type == evidence_type ? 2 : 3;
    return result.waived ? 4 : 5;
}

Decision decide(const std::vector<CheckResult>& checks) {
    if (std::ranges::any_of(checks, &CheckResult::blocks)) return Decision::no_go;
    const auto has = [&](Status status) { return std::ranges::contains(checks, status, &CheckResult::status); };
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

Verdict judge(const Run& run) {
    Verdict verdict;
    for (const auto& entry : run.scenario.checks) verdict.checks.push_back(judge_one(run, entry));
    for (const auto& entry : run.scenario.faults) verdict.faults.push_back(fault_result(run.history, entry));
    for (const auto& [name, load] : run.scenario.load) {
        verdict.load.push_back({name, merged(load_seconds(run.history, name))});
    }
    for (auto& check : verdict.checks) {
        if (check.status == Status::fail && check.condition.empty() && check.when) explain(check, run, verdict);
    }
    verdict.checks.append_range(missing_evidence(run, verdict));
    // What a check lacks in a run that stopped early is the rest of the run.
    const bool stopped_early = std::ranges::any_of(
        verdict.checks, [](const CheckResult& check) { return check.type == evidence_type && check.name == "run"; });
    for (auto& check : verdict.checks) {
        if (stopped_early && check.status == Status::inconclusive && check.type != evidence_type) check.fix.clear();
    }
    if (std::ranges::all_of(verdict.checks, &CheckResult::waived)) {
        verdict.checks.push_back({.cause = "all_waived",
                                  .summary = "every check failed under a waiver, so nothing was shown to hold.",
                                  .fix = "Mend a failure, or add a check.",
                                  .name = "checks",
                                  .type = std::string(evidence_type)});
    }
    std::ranges::stable_sort(verdict.checks, {}, rank);
    verdict.decision = decide(verdict.checks);
    return verdict;
}

ExitCode exit_code(const Verdict& verdict) {
    return exit_code(verdict.decision);
}

}  // namespace peakproof
