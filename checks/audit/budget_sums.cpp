#include <algorithm>
#include <ranges>

#include "checks/audit/budget.hpp"
#include "manifests/hooks.hpp"

namespace peakproof::audit {
namespace {

Count left_for(const BudgetRow& row, const Budget& budget, Count Demand::* stage) {
    const auto others = *(budget.known_demand.*stage) - (row.connections.*stage).value_or(0);
    return std::max<std::int64_t>(0, *budget.usable - others);
}

Count largest_pool(const BudgetRow& row, const Budget& budget, Count Demand::* stage) {
    const auto pools = times(row.pods.*stage, row.processes.value);
    return pools > 0 ? Count(*left_for(row, budget, stage) / *pools) : Count();
}

Count most_replicas(const BudgetRow& row, const Budget& budget, const Strategy& strategy) {
    if (row.per_pod().value_or(0) == 0 || !strategy.pods_at(1).terminating) return {};
    const auto pods = *left_for(row, budget, &Demand::terminating) / *row.per_pod();
    const auto fits = [&](std::int64_t replicas) { return strategy.pods_at(replicas).terminating <= pods; };
    return *std::ranges::partition_point(std::views::iota(std::int64_t{1}, pods + 2), fits) - 1;
}

// Helm runs these one at a time, beside the old pods, and starts no rollout until the last has ended.
void count_early_hooks_once(Budget& budget, const Model& model) {
    BudgetRow* largest = nullptr;
    const auto wanted = [](const BudgetRow& row) { return times(row.pods.peak, row.per_pod()); };
    for (auto& row : budget.rows) {
        const auto& workload = model.workloads[row.workload_index];
        const auto hook = install_times(workload.object->root.node());
        if (!workload.is("Job") || !hook.by_helm || !hook.before || hook.after || !wanted(row)) continue;
        row.pods.surge = row.pods.terminating = 0;
        auto* smaller = largest == nullptr || wanted(row) > wanted(*largest) ? std::exchange(largest, &row) : &row;
        if (smaller != nullptr) smaller->pods.peak = 0;
    }
}

}  // namespace

void add_up(Budget& budget, const Model& model) {
    if (budget.max_connections.value && budget.reserved.value)
        budget.usable = std::max<std::int64_t>(0, *budget.max_connections.value - *budget.reserved.value);
    count_early_hooks_once(budget, model);
    const auto is_unknown = [](const BudgetRow& row) { return !row.connections.surge; };
    for (auto& row : budget.rows) {
        for (const auto stage : {&Demand::peak, &Demand::surge, &Demand::terminating}) {
            row.connections.*stage = times(row.pods.*stage, row.per_pod());
            budget.demand.*stage = plus(budget.demand.*stage, row.connections.*stage);
            budget.known_demand.*stage = plus(budget.known_demand.*stage, (row.connections.*stage).value_or(0));
        }
    }
    const auto unknown_rows = std::ranges::count_if(budget.rows, is_unknown);
    for (auto& row : budget.rows) {
        if (!budget.usable || unknown_rows > (is_unknown(row) ? 1 : 0)) continue;
        row.safe_pool_with_surge = largest_pool(row, budget, &Demand::surge);
        row.safe_pool = largest_pool(row, budget, &Demand::terminating);
        row.safe_replicas = most_replicas(row, budget, model.workloads[row.workload_index].strategy);
    }
}

}  // namespace peakproof::audit
