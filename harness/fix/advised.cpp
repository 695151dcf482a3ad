// Failures whose checks have worked the values out already.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/audit/settings.hpp"
#include "harness/fix/remedies.hpp"

namespace peakproof::fixing {
namespace {

/// A pool that production sets, and the rehearsed manifests leave to its default.
std::optional<Option> as_in_production(const Situation& situation, const std::string& workload) {
    for (const auto& drift : situation.run.history.all<Drift>()) {
        const auto variable = drift.setting.starts_with("env ") ? drift.setting.substr(4) : "";
        if (drift.workload != workload || !drift.undermines || !audit::is_pool_variable(variable) ||
            !manifest::whole_number(drift.production))
            continue;
        return Option{{{patch::NewVariable{situation.evidence.object_of(workload), {}, variable, drift.production},
                        fmt::format("{}'s {}", workload, variable),
                        manifest::whole_number(drift.rehearsal) ? drift.rehearsal : "", drift.production}},
                      "That is its value in production's manifests."};
    }
    return std::nullopt;
}

/// The other side of the same budget.
std::string fewer_pods(const Situation& situation, const Fix& cut) {
    const auto workload = cut.object.value().name;
    const auto* manifest = situation.manifest_of(workload);
    const auto* from = cut.from ? std::get_if<std::int64_t>(&*cut.from) : nullptr;
    const auto* to = std::get_if<std::int64_t>(&cut.to.value());
    if (manifest == nullptr || !manifest->max_replicas.value || from == nullptr || to == nullptr || *from == 0)
        return {};
    const auto pods = *manifest->max_replicas.value * *to / *from;
    if (pods < 2) return {};
    return fmt::format("keep the pool and run at most {} pods of {} in place of {}, if those carry the peak", pods,
                       workload, *manifest->max_replicas.value);
}

}  // namespace

Options as_advised(Situation& situation, const CheckResult& failure) {
    Option option;
    for (const auto& fix : failure.fixes) {
        if (!fix.object || !fix.setting || !fix.to) continue;
        option.steps.push_back(situation.step(fix));
        if (!fix.advice.empty()) option.why += (option.why.empty() ? "" : " ") + fix.advice;
        if (!fix.alternative.empty()) option.other_way = fix.alternative;
    }
    return option.steps.empty() ? Options() : Options{option};
}

Options smaller_pools(Situation& situation, const CheckResult& failure) {
    auto options = as_advised(situation, failure);
    const auto is_cut = [](const Fix& fix) { return fix.to && fix.setting; };
    const auto cut = std::ranges::find_if(failure.fixes, is_cut);
    if (cut == failure.fixes.end() || options.empty()) return options;
    auto& other_way = options.front().other_way;
    if (const auto fewer = fewer_pods(situation, *cut);
        !fewer.empty() && options.front().steps.size() == 1 && cut->setting == Setting::pool_size)
        other_way = other_way.empty() ? fewer : fewer + "; or " + other_way;
    if (auto restored = as_in_production(situation, cut->object.value().name))
        options.insert(options.begin(), std::move(*restored));
    return options;
}

}  // namespace peakproof::fixing
