#include "harness/fix/price.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "checks/audit/model.hpp"
#include "checks/evidence/workloads.hpp"
#include "support/quantity.hpp"
#include "support/text.hpp"

namespace peakproof::fixing {
namespace {

struct Reserved {
    std::int64_t pods = 0;
    double cores = 0;
    double bytes = 0;
};

/// `side` is "requests" or "limits".
Reserved reserved_by(const audit::Model& model, const std::string& side, bool at_maximum) {
    Reserved total;
    for (const auto& workload : model.workloads) {
        if (workload.is("Job") || workload.is("CronJob")) continue;
        const auto pods = (at_maximum ? workload.max_replicas.value : workload.min_replicas).value_or(1);
        total.pods += pods;
        for (const auto& container : workload.containers) {
            const auto of = [&](const std::string& resource) {
                // Kubernetes takes the limit for a request that is not set.
                const auto limit = parse_quantity(container.resource("limits." + resource));
                return static_cast<double>(pods) *
                       parse_quantity(container.resource(fmt::format("{}.{}", side, resource)))
                           .value_or(limit.value_or(0));
            };
            total.cores += of("cpu");
            total.bytes += of("memory");
        }
    }
    return total;
}

// With Recreate, Kubernetes counts no old pod from the moment that they are told to stop.
Duration last_rollout(const Workload& workload) {
    const auto rollout = workload.rollouts.back();
    const auto whole = std::ranges::find_if(
        workload.states, [&](const auto* state) { return state->at >= rollout.to && state->ready >= state->desired; });
    return (whole != workload.states.end() ? (*whole)->at : rollout.to) - rollout.from;
}

std::vector<std::string> differences(const Reserved& before, const Reserved& after) {
    std::vector<std::string> parts;
    const auto add = [&](std::int64_t more, const std::string& amount) {
        if (more != 0) parts.push_back(amount + (more > 0 ? " more" : " less"));
    };
    const std::int64_t millicores = std::llround((after.cores - before.cores) * 1000);
    const std::int64_t mebibytes = std::llround((after.bytes - before.bytes) / (1 << 20));
    add(millicores, fmt::format("{:g} cores", static_cast<double>(std::abs(millicores)) / 1000));
    add(mebibytes, format_count(std::abs(mebibytes)) + " MiB");
    return parts;
}

std::string requests_in_words(const audit::Model& before, const audit::Model& after, bool at_maximum) {
    const auto was = reserved_by(before, "requests", at_maximum);
    const auto is = reserved_by(after, "requests", at_maximum);
    std::vector<std::string> clauses;
    if (is.pods != was.pods)
        clauses.push_back(fmt::format("runs {} in place of {}", counted(is.pods, "pod"), was.pods));
    if (const auto parts = differences(was, is); !parts.empty())
        clauses.push_back(fmt::format("requests {}", fmt::join(parts, " and ")));
    return fmt::to_string(fmt::join(clauses, ", and "));
}

std::int64_t most_pods(const Workload& workload) {
    return std::ranges::fold_left(workload.states, std::int64_t{0},
                                  [](std::int64_t most, const auto* state) { return std::max(most, state->desired); });
}

}  // namespace

std::vector<std::string> resources_in_words(const std::vector<yaml::Node>& before, const std::vector<yaml::Node>& after,
                                            const audit::Options& options) {
    const audit::Model earlier(before, options);
    const audit::Model later(after, options);
    std::vector<std::string> sentences;
    const auto at_rest = requests_in_words(earlier, later, false);
    const auto at_most = requests_in_words(earlier, later, true);
    if (!at_rest.empty()) sentences.push_back(fmt::format("{} {}.", at_rest == at_most ? "It" : "At rest it", at_rest));
    if (!at_most.empty() && at_most != at_rest) sentences.push_back(fmt::format("At maximum replicas it {}.", at_most));
    if (sentences.empty()) sentences.emplace_back("It requests no more cores or memory.");
    if (const auto parts = differences(reserved_by(earlier, "limits", true), reserved_by(later, "limits", true));
        !parts.empty())
        sentences.push_back(fmt::format("Its limits allow {} in all.", fmt::join(parts, " and ")));
    return sentences;
}

std::vector<std::string> measured_in_words(const History& before, const History& after) {
    const auto earlier = workloads_of(before);
    std::vector<std::string> sentences;
    for (const auto& [name, workload] : workloads_of(after)) {
        const auto was = earlier.find(name);
        if (was == earlier.end()) continue;
        if (!workload.autoscaler.empty() && most_pods(workload) != most_pods(was->second))
            sentences.push_back(fmt::format("At the peak {} ran {}, against {} before.", name,
                                            counted(most_pods(workload), "pod"), most_pods(was->second)));
        if (workload.rollouts.empty() || was->second.rollouts.empty()) continue;
        sentences.push_back(fmt::format("A rollout of {} took {}, against {} before.", name,
                                        format_duration(last_rollout(workload)),
                                        format_duration(last_rollout(was->second))));
    }
    return sentences;
}

}  // namespace peakproof::fixing
