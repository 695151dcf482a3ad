#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

const BudgetRow& largest_row(const Budget& budget) {
    return *std::ranges::max_element(budget.rows, {}, [](const BudgetRow& row) { return row.connections.terminating; });
}

std::string way_to_fit(const Budget& budget, const Model& model) {
    const auto& row = largest_row(budget);
    std::vector<std::string> ways;
    if (row.safe_pool > 0) ways.push_back(fmt::format("give {} a pool of at most {}", row.workload, *row.safe_pool));
    const auto& workload = model.workloads[row.workload_index];
    if (row.safe_replicas > 0 && (workload.autoscalers.empty() || row.safe_replicas >= workload.min_replicas))
        ways.push_back(fmt::format("hold {} to {}", row.workload, counted(*row.safe_replicas, "replica")));
    if (ways.empty()) ways.emplace_back("shrink the pools");
    ways.emplace_back(budget.is_pooler ? "raise max_client_conn" : "put a pooler in transaction mode in front");
    return fmt::format("{}", fmt::join(ways, ", or "));
}

void report_excess(const Budget& budget, const Model& model, Reporter& reporter, std::string message, std::string fix) {
    const auto& row = largest_row(budget);
    reporter.add(model.workloads[row.workload_index], row.pool.where, std::move(message), std::move(fix));
}

void over_budget(const Budget& budget, const Model& model, Reporter& reporter) {
    const auto& known = budget.known_demand;
    if (!exceeds(larger(known.peak, known.surge), budget.usable)) return;
    report_excess(budget, model, reporter,
                  fmt::format("{} has {} usable connections, and its clients want {}{} at maximum replicas and {} in a "
                              "rollout. Past the limit, new pods are refused their logins.",
                              budget.name, shown(budget.usable), budget.demand.surge ? "" : "at least ",
                              shown(known.peak), shown(known.surge)),
                  fmt::format("To fit, {}.", way_to_fit(budget, model)));
}

void over_budget_terminating(const Budget& budget, const Model& model, Reporter& reporter) {
    const auto& known = budget.known_demand;
    if (exceeds(known.surge, budget.usable) || !exceeds(known.terminating, budget.usable)) return;
    report_excess(
        budget, model, reporter,
        fmt::format("{} has {} usable connections. A rollout at maximum replicas fits, at {}, only if old pods "
                    "leave at once: while they terminate they keep their connections, and up to {} are wanted.",
                    budget.name, shown(budget.usable), shown(known.surge), shown(known.terminating)),
        fmt::format("Settle it with `peakproof run`: a rolling_deploy of {} at maximum replicas, under a "
                    "db_connections check. Or {}.",
                    largest_row(budget).workload, way_to_fit(budget, model)));
}

void default_pools(const Budget& budget, const Model& model, Reporter& reporter) {
    for (const auto& row : budget.rows) {
        const bool is_assumed = row.pool.origin == Origin::by_default || row.pool.origin == Origin::inferred;
        if (!is_assumed || row.pool.value == 1) continue;
        reporter.add(model.workloads[row.workload_index], row.pool.where,
                     fmt::format("{} sets no pool size, so it is counted at {} ({}). A setting inside the image would "
                                 "change that.",
                                 row.workload, shown(row.pool.value), row.pool.note),
                     fmt::format("Set {} in the manifest, where it can be reviewed beside the replicas.",
                                 row.pool.setting.empty() ? "the pool size" : row.pool.setting));
    }
}

void session_pooler(const Budget& budget, const Model& model, Reporter& reporter) {
    if (!budget.pools_sessions || !exceeds(budget.known_demand.peak, budget.server_connections)) return;
    report_excess(
        budget, model, reporter,
        fmt::format("{} pools by session, so each client connection holds a server connection. It has {}, and "
                    "its clients want {}: the rest queue until they time out.",
                    budget.name, shown(budget.server_connections), shown(budget.known_demand.peak)),
        "Pool by transaction, or shrink the clients' pools.");
}

void overlapping_runs(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        if (!workload.is("CronJob") || workload.strategy.type != "Allow" || !subject.uses_database[workload.index])
            continue;
        reporter.add(workload, workload.object->spec()["concurrencyPolicy"].where(),
                     fmt::format("The budget counts one run of {}. When the database is slow, runs pile up, and each "
                                 "takes connections of its own.",
                                 workload.name()),
                     "Set concurrencyPolicy: Forbid.");
    }
}

void other_users(const Workload& workload, Reporter& reporter) {
    if (!workload.is("Application")) return;
    for (const auto& instance : workload.object->spec().at("gcp.sqlInstances").items()) {
        std::vector<std::string> users;
        for (const auto& database : instance["databases"].items()) {
            for (const auto& user : database["users"].items()) users.push_back(user["name"].text());
        }
        if (users.empty()) continue;
        reporter.add(workload, instance["databases"].where(),
                     fmt::format("{} has further users, whose connections count against the same limit: {}.",
                                 instance["name"].text_or(workload.name()), fmt::join(users, ", ")),
                     "Audit their manifests together with this one, or allow for them with --reserved.");
    }
}

}  // namespace

std::span<const Rule> budget_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"over-budget", Severity::error, each_budget<over_budget>,
         "Clients want more connections than are usable, at maximum replicas or with surge.", Standing::arithmetic},
        {"over-budget-terminating", Severity::warning, each_budget<over_budget_terminating>,
         "The budget fits only without terminating pods."},
        {"default-pool", Severity::warning, each_budget<default_pools>, "A pool is counted at its library's default."},
        {"session-pooler", Severity::warning, each_budget<session_pooler>,
         "A pooler in session mode has fewer server connections than its clients hold."},
        {"overlapping-runs", Severity::warning, overlapping_runs,
         "Runs of a CronJob that uses a database can pile up."},
        {"other-database-users", Severity::note, each_workload<other_users>,
         "A Cloud SQL database has users beyond its Application."},
    });
    return rules;
}

}  // namespace peakproof::audit
