#include "harness/patch/audit_changes.hpp"

#include <algorithm>

namespace peakproof::patch {
namespace {

std::optional<Setting> setting_changed(const audit::Change& change, const audit::BudgetRow& row) {
    const auto is_it = [&](const audit::Figure& figure) {
        return figure.setting == change.setting && figure.value == change.from &&
               figure.where.to_string() == change.where.to_string();
    };
    if (!std::ranges::contains(change.workloads, row.workload)) return {};
    if (std::ranges::any_of(row.parts, is_it)) return Setting::pool_size;
    return is_it(row.overflow) ? std::optional(Setting::pool_overflow) : std::nullopt;
}

// A pool that counts against a pooler and its server has to fit both.
void keep_smaller(std::vector<NewValue>& cuts, NewValue cut) {
    const auto identity = [](const NewValue& one) { return std::tie(one.object, one.container, one.setting, one.key); };
    const auto same = std::ranges::find(cuts, identity(cut), identity);
    if (same == cuts.end()) return cuts.push_back(std::move(cut));
    if (manifest::exceeds(manifest::whole_number(same->to), manifest::whole_number(cut.to))) same->to = cut.to;
}

}  // namespace

std::vector<NewValue> pool_cuts(const audit::Report& report) {
    std::vector<NewValue> cuts;
    for (const auto& budget : report.budgets) {
        for (const auto& change : budget.changes) {
            for (const auto& row : budget.rows) {
                const auto setting = setting_changed(change, row);
                if (!setting) continue;
                const auto& workload = report.workloads.at(row.workload_index);
                keep_smaller(cuts, {{workload.kind, workload.name_space.value_or(""), workload.name},
                                    row.container,
                                    *setting,
                                    change.setting,
                                    std::to_string(change.to)});
            }
        }
    }
    return cuts;
}

}  // namespace peakproof::patch
