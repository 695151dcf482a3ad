#include "checks/diagnosis/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/diagnosis/harm.hpp"

namespace peakproof {
namespace {

using namespace diagnosis;

/// A request that was under way when its cause struck is counted in the second in which it was due.
constexpr Duration felt_early_by = 3s;

bool is_among(std::string_view code, std::initializer_list<std::string_view> codes) {
    return std::ranges::contains(codes, code);
}

/// These go by two things having happened together, so anything that is shown to have happened then is likelier.
bool is_coincidence(const CheckResult& check) {
    return check.cause == "errors_while_draining";
}

/// These say that pods were too few, and not why they were needed.
bool is_slow_scaling(const CheckResult& check) {
    return is_among(check.cause, {"did_not_scale", "scaled_too_slowly"});
}

/// A container that is throttled has had all of its quota, and a pod that has gone answers nothing on any machine.
bool holds_on_any_host(const Cause& cause) {
    return (cause.throttled && !cause.in_a_sidecar) || cause.code == Code::stopped_before_balancer;
}

bool is_excused_by_host(const CheckResult& check) {
    return check.cause == "host_starved" && !check.waiver;
}

bool is_symptom(const CheckResult& check) {
    return check.when && check.condition.empty() && (check.blocks() || is_excused_by_host(check));
}

/// Whether a check's own failure came first, and so is the better account of the harm.
bool outranks(const CheckResult& check, const Harm& harm, const std::optional<Cause>& cause) {
    if (check.status != Status::fail || check.condition.empty()) return false;
    if (cause && cause->code == Code::too_few_partitions && check.cause == "idle_consumers") return true;
    if (cause && cause->code == Code::waiting_for_nodes && check.type == "scales_out")
        return check.cause == "waited_for_nodes";
    const bool wants_pods = cause && cause->more_pods_help;
    if (!check.when) return wants_pods && check.type == "scales_out";
    if (!check.when->widened(felt_early_by, felt_early_by).overlaps(harm.opening)) return false;
    if (!cause) return true;
    if (is_coincidence(check) || is_slow_scaling(check)) return false;
    if (check.type == "scales_out") return wants_pods;
    // Connections are held for longer behind anything that slows a request down.
    if (check.type == "connection_hold" && (cause->code == Code::cpu_throttled || cause->code == Code::database_locked))
        return false;
    const bool measured = cause->code == Code::cpu_throttled && cause->from;
    return check.when->from < (measured ? *cause->from : harm.opening.from + felt_early_by);
}

/// Without sockets, nothing shows which way requests went. These two show themselves wherever they are.
std::optional<Cause> look_everywhere(const Inquiry& inquiry) {
    std::optional<Cause> first;
    for (const auto& name : std::views::keys(inquiry.workloads)) {
        auto cause = cpu_limit_of(inquiry, name);
        if (cause && (!first || cause->from < first->from)) first = std::move(cause);
    }
    for (const auto& name : std::views::keys(inquiry.evidence.scenario().databases)) {
        const auto work = work_of(inquiry, name, inquiry.harm.opening);
        if (!first && work) first = locks_in(inquiry, *work);
    }
    return first;
}

/// Empty unless most failures say that the server has no such method or path.
std::string asked_for_what_is_not_there(const Inquiry& inquiry) {
    for (const std::string error : {"grpc_unimplemented", "status_404", "status_405"}) {
        const auto& requests = inquiry.harm.requests;
        if (!requests.errors.contains(error) || 2 * requests.errors.at(error) <= requests.failed) continue;
        std::set<std::string> senders;
        for (const auto& load : std::views::keys(inquiry.evidence.scenario().load)) {
            const auto seconds = inquiry.evidence.load(load).value_or(std::vector<LoadSecond>());
            for (const auto* window : seconds | std::views::transform(&LoadSecond::windows) | std::views::join) {
                if (window->errors.contains(error))
                    senders.insert(window->tag.empty() ? load : fmt::format("{} (tag {})", load, window->tag));
            }
        }
        return fmt::format(
            "The answer {} says that {} lacks what {} asks for. See that the method or path is "
            "right, and that this version serves it.",
            error, inquiry.harm.entrance.empty() ? "the server" : inquiry.harm.entrance, fmt::join(senders, " and "));
    }
    return {};
}

std::string not_found(const Inquiry& inquiry) {
    const auto& harm = inquiry.harm;
    if (auto words = asked_for_what_is_not_there(inquiry); !words.empty()) return words;
    if (inquiry.began_starved())
        return "Cause not found. The lab's machine had no CPU to spare as this began, which hides where the work "
               "waited. Run again on a quieter or larger machine, or with --fit.";
    const auto inside = inquiry.waits.during(harm.entrance, harm.opening);
    if (!inside)
        return "Cause not found. Nothing shows where the work waited, which only a lab cluster can see. Find what "
               "changed at that moment on the report's timeline.";
    const auto callees = inside->callees | std::views::transform(&Callee::name);
    auto words = fmt::format(
        "Cause not found. Ruled out in {}: its CPU limit, a queue of requests, a slow call, and pods that "
        "were missing, cold or unevenly loaded.",
        harm.entrance);
    const bool failed_at_once = harm.requests.failed > harm.requests.latency.count_above(harm.limit);
    if (failed_at_once)
        return words + fmt::format(" Requests failed without waiting, so read its log{}.",
                                   callees.empty()
                                       ? ""
                                       : fmt::format(", and see what {} answered it", fmt::join(callees, " and ")));
    return inside->in_hand > 2 * inside->waiting() ? words + " The time went inside its own code." : words;
}

Diagnosis told(const Inquiry& inquiry, Cause cause) {
    const auto from = std::min(cause.from.value_or(Duration::max()), inquiry.harm.opening.from);
    cause.figures["in"] = cause.workload;
    if (cause.more_pods_help) {
        const double pods = inquiry.pods(cause.workload, inquiry.harm.opening);
        cause.exhibit = Shortage{cause.workload, std::llround(pods), inquiry.enough(pods)};
    }
    return {{.cause = std::string(name_of(cause.code)),
             .summary = fmt::format("{} from {}{}.", cause.words, inquiry.evidence.moment(from),
                                    cause.and_also.empty() ? "" : ", and " + cause.and_also),
             .fixes = std::move(cause.fixes),
             .details = std::move(cause.chain),
             .when = Span{from, inquiry.harm.whole.to},
             .condition = std::move(cause.condition)},
            std::move(cause.figures),
            std::move(cause.exhibit)};
}

/// Sets the inquiry's harm to that of a symptom. Gives false where there is none to look into.
bool take_up(Inquiry& inquiry, const CheckResult& symptom, std::optional<Cause>& cause) {
    const auto* lag = std::get_if<ConsumerLag>(&symptom.exhibit);
    if (lag != nullptr || symptom.type == "queue_backlog") {
        inquiry.harm = harm_to_queue(inquiry, *symptom.when, lag);
        inquiry.harm.entrance = workers_of(inquiry, lag);
        cause = follow_backlog(inquiry, lag);
    } else if (auto harm = harm_to_requests(inquiry, *symptom.when, std::get_if<SloResult>(&symptom.exhibit))) {
        inquiry.harm = std::move(*harm);
        cause = slow_balancer(inquiry);
        if (!cause) cause = failing_dependency(inquiry);
        for (const auto& entrance : inquiry.harm.other_entrances) {
            if (!cause) cause = follow_requests(inquiry, entrance);
        }
        if (!cause) cause = follow_requests(inquiry, inquiry.harm.entrance);
    } else {
        return false;
    }
    if (!cause && (inquiry.waits.empty() || inquiry.harm.entrance.empty())) cause = look_everywhere(inquiry);
    return true;
}

}  // namespace

std::vector<Diagnosis> diagnose(Evidence& evidence, std::vector<CheckResult>& checks) {
    if (std::ranges::none_of(checks, is_symptom)) return {};
    std::vector<Diagnosis> found;
    Inquiry inquiry{evidence};
    for (auto& symptom : checks | std::views::filter(is_symptom)) {
        std::optional<Cause> cause;
        if (!take_up(inquiry, symptom, cause)) continue;
        if (std::ranges::any_of(checks, [&](const CheckResult& check) { return outranks(check, inquiry.harm, cause); }))
            continue;
        if (!symptom.blocks() && !(cause && holds_on_any_host(*cause))) continue;
        if (!cause) {
            if (symptom.type == "http_slo" && symptom.cause != "slow_recovery")
                symptom.fixes = {{.advice = symptom.fix = not_found(inquiry)}};
            continue;
        }
        if (!symptom.blocks()) symptom.fix.clear();
        auto diagnosis = told(inquiry, std::move(*cause));
        const auto condition_of = [](const Diagnosis& each) { return each.broken.condition; };
        if (!std::ranges::contains(found, diagnosis.broken.condition, condition_of))
            found.push_back(std::move(diagnosis));
    }
    return found;
}

void demote_consequences(Evidence& evidence, std::vector<CheckResult>& checks) {
    const auto waits_before_stopping = [&](const CheckResult& drain) {
        return std::ranges::any_of(evidence.containers().value_or(std::vector<ContainerLife>()), [&](const auto& life) {
            return life.start->has_pre_stop && life.start->workload == drain.fixes.at(0).object->name;
        });
    };
    const auto is_cause = [](const CheckResult& check) {
        return check.blocks() && !check.condition.empty() && check.when;
    };
    for (auto& check : checks | std::views::filter(is_cause)) {
        const auto leads_to_it = [&](const CheckResult& other) {
            if (&other == &check || !is_cause(other) || !other.when->overlaps(*check.when)) return false;
            // A pod that is overloaded fails any probe.
            if (check.cause == "liveness_restarts")
                return other.type == diagnosis_type && other.when->from < check.when->from;
            // Connections are held for longer behind anything that slows a request down.
            if (check.type == "connection_hold") return other.cause == name_of(Code::cpu_throttled);
            return is_coincidence(check) && !is_coincidence(other) && !is_slow_scaling(other) &&
                   waits_before_stopping(check);
        };
        if (std::ranges::none_of(checks, leads_to_it)) continue;
        check.condition.clear();
        check.fixes.clear();
    }
}

std::pair<int, Duration> order_of(const CheckResult& cause) {
    const auto depth = [&] {
        if (cause.type == diagnosis_type) return 0;
        if (is_slow_scaling(cause)) return 4;
        if (is_coincidence(cause)) return 3;
        // Pods crash, or fail at their start, for many reasons, which another check may have found.
        return is_among(cause.cause, {"crashed", "ready_before_serving"}) ? 2 : 1;
    };
    return {depth(), cause.when.value_or(Span{}).from};
}

}  // namespace peakproof
