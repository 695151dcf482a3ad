#include "checks/what_is_certain.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "checks/diagnosis/diagnosis.hpp"

namespace peakproof {
namespace {

constexpr std::string_view stop_mark = "--fail-fast: ";
/// For the diagnosis to have a few samples of the failure, and for the kubelet to tell if one of our own pods died.
constexpr Duration time_for_evidence = 4s;
/// As far as any check looks ahead for strain, and longer than a pod may wait for room in a lab.
constexpr Duration longest_look_ahead = 2min;

/// Each of these tells of something that happened, which more of the run cannot average away.
bool is_lasting(const CheckResult& check) {
    constexpr auto types = std::to_array<std::string_view>(
        {"db_connections", "http_slo", "tenant_slo", "no_restarts", "stops_when_asked", "pooler_waits"});
    constexpr auto causes = std::to_array<std::string_view>(
        {"lag_above_limit", "messages_expired", "endpoints_empty", "capacity_lost", "pods_unready", "state_evicted"});
    return check.type != diagnosis_type &&
           (std::ranges::contains(types, check.type) || std::ranges::contains(causes, check.cause));
}

/// Memory may yet level off, an expression may be meant for the end, and part of a window may be worse than the whole.
bool needs_the_rest(const CheckResult& check) {
    return check.type == "memory_lasts" || check.type == "expression" || check.evidence.contains("short_window");
}

/// The future that excuses the most: the machine freezes now. A failure that stands even so stands in any.
void freeze_host(History& history) {
    const Duration last_sample = history.all<HostSample>().back().at;
    for (Duration frozen = 1s; frozen <= longest_look_ahead; frozen += 1s)
        history.add(last_sample + frozen, HostSample{.cpu_busy = 1, .longest_stall = frozen});
}

}  // namespace

RunEnded stopped_for(const std::string& check) {
    return {Ending::aborted, fmt::format("{}{} had failed, and nothing later could change that.", stop_mark, check)};
}

std::optional<std::string> certain_failure(const Scenario& scenario, History so_far, Span when) {
    // A Job that ends under load excuses all that went before.
    if (!so_far.began(Phase::load) || so_far.all<HostSample>().empty() || !so_far.all<JobLeftRunning>().empty())
        return std::nullopt;
    freeze_host(so_far);
    so_far.add(when.to, PhaseBegan{Phase::cleanup});
    so_far.add(when.to, stopped_for({}));
    for (const auto verdict = judge({scenario, so_far}); const auto& check : verdict.checks) {
        if (check.blocks() && is_lasting(check) && check.when && check.when->to >= when.from &&
            check.when->from + time_for_evidence <= when.to)
            return check.name;
    }
    return std::nullopt;
}

void mark_cut_short(const History& history, std::vector<CheckResult>& checks) {
    const auto& endings = history.all<RunEnded>();
    if (endings.empty() || endings.back().ending != Ending::aborted || !endings.back().message.starts_with(stop_mark))
        return;
    for (auto& check : checks) {
        if (check.status == Status::fail && !needs_the_rest(check)) continue;
        if (check.status == Status::pass) check.summary += '.';
        if (check.status != Status::inconclusive) check.cause = "cut_short";
        check.status = Status::inconclusive;
        check.details.emplace_back("It was cut short by --fail-fast.");
        check.condition.clear();
        check.fixes.clear();
        check.not_shown.clear();
        check.waived = false;
    }
}

}  // namespace peakproof
