#include "harness/fix/problems.hpp"

#include <algorithm>

#include "harness/fix/remedies.hpp"

namespace peakproof::fixing {
namespace {

enum class Stands : std::uint8_t {
    after_others,  ///< Another failure at the same time could have led to it.
    alone          ///< It lies in the settings, whatever else went wrong.
};

struct Treatment {
    std::string_view cause;  ///< Or a check's type, for all of its causes.
    Remedy* remedy;
    Stands stands = Stands::after_others;
};

constexpr std::array treatments = std::to_array<Treatment>({
    {"db_connections", smaller_pools, Stands::alone},
    {"pools_fit", smaller_pools, Stands::alone},
    {"cpu_throttled", more_capacity},
    {"cpu_bound", more_capacity},
    {"concurrency_exhausted", more_capacity},
    {"pool_full", more_capacity},
    {"too_few_workers", more_capacity},
    {"autoscaler_at_maximum", more_capacity},
    {"autoscaler_inside_tolerance", more_capacity},
    {"too_few_partitions", more_partitions},
    {"capacity_late", start_with_enough, Stands::alone},
    {"idle_consumers", as_advised, Stands::alone},
    {"downstream_rate", as_advised, Stands::alone},
    {"target_grows_with_replicas", as_advised, Stands::alone},
    {"autoscaler_failed", unblock_autoscaler, Stands::alone},
    {"autoscalers_conflict", keep_one_autoscaler, Stands::alone},
    {"no_room_to_scale", larger_quota, Stands::alone},
    {"scaled_too_slowly", scale_sooner},
    {"did_not_scale", lower_target},
    {"scaling_flaps", longer_window},
    {"restarted_before_ready", allow_for_start, Stands::alone},
    {"liveness_restarts", steadier_liveness},
    {"pods_unready", steadier_readiness},
    {"ready_before_serving", add_readiness},
    {"errors_while_draining", wait_before_stopping, Stands::alone},
    {"pods_missing", bear_the_loss},
    {"endpoints_empty", bear_the_loss},
    {"capacity_lost", bear_the_loss},
    {"load_skewed", drop_affinity},
    {"load_unbalanced", drop_affinity},
    {"oom_killed", more_memory},
    {"no_memory_limit", bound_redis, Stands::alone},
    {"writes_refused", larger_redis},
    {"headroom_lost", larger_redis},
    {"evictions_above_limit", larger_redis},
});

Treatment treatment_of(const CheckResult& check) {
    for (const auto& name : {check.type, check.cause}) {
        if (const auto* found = std::ranges::find(treatments, name, &Treatment::cause); found != treatments.end())
            return *found;
    }
    return {check.cause, as_advised};
}

bool may_follow(const CheckResult& later, const CheckResult& earlier) {
    // A queue or a restart can come a while after its cause, but not before.
    return !later.when || !earlier.when || later.when->to >= earlier.when->from;
}

}  // namespace

std::vector<Problem> problems_of(Situation& situation) {
    std::vector<Problem> problems;
    std::vector<const CheckResult*> taken;
    for (const auto& check : situation.verdict.checks) {
        const bool is_open_doubt = check.status == Status::inconclusive && !check.waived;
        if (!check.blocks() && (!is_open_doubt || check.fixes.empty())) continue;
        const auto treatment = treatment_of(check);
        const bool follows =
            std::ranges::any_of(taken, [&](const CheckResult* earlier) { return may_follow(check, *earlier); });
        if (follows && (treatment.stands == Stands::after_others || check.fixes.empty())) continue;
        auto options = check.fixes.empty() ? Options() : treatment.remedy(situation, check);
        if (follows && options.empty()) continue;
        problems.push_back({check.cause, check.summary, check.fix, std::move(options)});
        if (check.blocks()) taken.push_back(&check);
    }
    return problems;
}

}  // namespace peakproof::fixing
