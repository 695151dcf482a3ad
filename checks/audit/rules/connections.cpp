#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "checks/audit/pooler.hpp"
#include "checks/audit/rules.hpp"
#include "manifests/names.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

const BudgetRow& largest_row(const Budget& budget) {
    return *std::ranges::max_element(budget.rows, {}, [](const BudgetRow& row) { return row.connections.terminating; });
}

std::string edits_to_fit(const Budget& budget) {
    std::map<std::tuple<std::string, std::int64_t, std::string>, std::vector<std::string>> workloads_by_edit;
    for (const auto& change : budget.changes) {
        auto aside = change.overflow > 0 ? fmt::format(" ({} with overflow)", change.to + change.overflow) : "";
        if (!change.threads.empty())
            aside += fmt::format(" (and {} likewise, or threads wait for a connection)", change.threads);
        workloads_by_edit[{change.setting, change.to, aside}].append_range(change.workloads);
    }
    std::vector<std::string> edits;
    for (const auto& [edit, workloads] : workloads_by_edit) {
        const auto& [setting, size, aside] = edit;
        edits.push_back(setting.empty()
                            ? fmt::format("give {} a pool of at most {}{}", listed(workloads), size, aside)
                            : fmt::format("set {} to {} for {}{}", setting, size, listed(workloads), aside));
    }
    return fmt::to_string(fmt::join(edits, ", and "));
}

std::string way_to_fit(const Budget& budget, const Model& model) {
    const auto& row = largest_row(budget);
    std::vector<std::string> ways;
    if (!budget.changes.empty()) ways.push_back(edits_to_fit(budget));
    const auto& workload = model.workloads[row.workload_index];
    const bool has_one_limit = budget.users.empty();
    if (has_one_limit && row.safe_replicas &&
        (workload.autoscalers.empty() || row.safe_replicas >= workload.min_replicas))
        ways.push_back(fmt::format("hold {} to {}", row.workload, counted(*row.safe_replicas, "replica")));
    const auto wanted = larger(budget.known_demand.peak, budget.known_demand.terminating);
    if (budget.is_pooler) {
        const auto instances = std::max<std::int64_t>(1, budget.instances.value_or(1));
        ways.push_back(fmt::format("raise max_client_conn to {}", *plus(wanted, instances - 1) / instances));
    } else {
        if (has_one_limit)
            ways.push_back(fmt::format("raise max_connections to {}", *plus(wanted, budget.reserved.value)));
        ways.emplace_back(budget.product == Product::other_sql || is_mysql(budget.product)
                              ? "put a multiplexing proxy in front"
                              : "put a pooler in transaction mode in front");
    }
    return fmt::format("{}{}", fmt::join(ways, "; or "),
                       budget.demand.surge ? "" : ". Leave room for the pools that are unknown");
}

void report_excess(const Budget& budget, const Model& model, Reporter& reporter, std::string message, std::string fix) {
    const auto& row = largest_row(budget);
    reporter.add(model.workloads[row.workload_index], row.pool.where, std::move(message), std::move(fix));
}

void over_budget(const Budget& budget, const Model& model, Reporter& reporter) {
    const auto& known = budget.known_demand;
    if (!exceeds(larger(known.peak, known.surge), budget.usable)) return;
    report_excess(
        budget, model, reporter,
        fmt::format("{} has {} usable connections, and its clients want {}{} at maximum replicas and {} in a "
                    "rollout. Past the limit, new pods are refused their logins.{}",
                    budget.name, shown(budget.usable), budget.demand.surge ? "" : "at least ", shown(known.peak),
                    shown(known.surge), budget.rests_on_guess() ? " That counts a guess, which the table names." : ""),
        fmt::format("To fit, {}.", way_to_fit(budget, model)));
}

void over_budget_terminating(const Budget& budget, const Model& model, Reporter& reporter) {
    const auto& known = budget.known_demand;
    if (exceeds(larger(known.peak, known.surge), budget.usable) || !exceeds(known.terminating, budget.usable)) return;
    report_excess(
        budget, model, reporter,
        fmt::format("{} has {} usable connections. A rollout at maximum replicas fits, at {}, only if old pods "
                    "leave at once: while they terminate they keep their connections, and up to {} are wanted.",
                    budget.name, shown(budget.usable), shown(known.surge), shown(known.terminating)),
        fmt::format("Settle it with `peakproof run`: a rolling_deploy of {} at maximum replicas, under a "
                    "db_connections check. Or {}.",
                    largest_row(budget).workload, way_to_fit(budget, model)));
}

void over_user_limit(const Budget& budget, const Model& model, Reporter& reporter) {
    for (const auto& user : budget.users) {
        const auto& known = user.known_demand;
        if (!exceeds(larger(known.peak, known.surge), user.limit.value)) continue;
        std::vector<std::string> names;
        names.reserve(user.rows.size());
        for (const auto row : user.rows) names.push_back(budget.rows[row].workload);
        const auto& first = budget.rows[user.rows.front()];
        // The user's name may come from a Secret.
        reporter.add(
            model.workloads[first.workload_index], user.limit.where.file ? user.limit.where : first.pool.where,
            fmt::format(
                "On {}, the user of {} may have {} connections, and wants {} at maximum replicas and {} in a rollout.",
                budget.name, listed(names), shown(user.limit.value), shown(known.peak), shown(known.surge)),
            fmt::format("To fit, {}raise that user's limit to {}.",
                        budget.changes.empty() ? "" : edits_to_fit(budget) + "; or ",
                        *larger(known.peak, known.terminating)));
    }
}

bool has_default_pool(const BudgetRow& row, const Workload& workload) {
    return row.pool.origin == Origin::by_default && row.pool.value != 1 && !workload.is("Job") &&
           !workload.is("CronJob") && !workload.containers.empty();
}

bool fits_only_on_guess(const Budget& budget) {
    if (!budget.usable || !budget.demand.surge || budget.demand.surge > budget.usable) return false;
    auto raised = budget.demand.surge;
    for (const auto& row : budget.rows) raised = plus(raised, times(row.connections.surge, row.guess.rise - 1));
    return raised > budget.usable;
}

void default_pools(const Budget& budget, const Model& model, Reporter& reporter) {
    const bool is_asked = fits_only_on_guess(budget);
    for (const auto& row : budget.rows) {
        const auto& workload = model.workloads[row.workload_index];
        if (!has_default_pool(row, workload) || Pooler::in(workload) || (is_asked && row.guess.rise > 1)) continue;
        reporter.add_shared(workload, row.pool.where,
                            {.before = "No pool size is set, so a default is counted for ",
                             .detail = fmt::format("{}: {}", shown(row.pool.value), row.pool.note),
                             .after = ". A setting inside the image would change that.",
                             .fix = fmt::format("Set {} in the manifest, where it can be reviewed beside the replicas.",
                                                row.pool.setting.empty() ? "the pool size" : row.pool.setting)});
    }
}

void guessed_pools(const Budget& budget, const Model& model, Reporter& reporter) {
    if (!fits_only_on_guess(budget)) return;
    for (const auto& row : budget.rows) {
        if (row.guess.rise == 1 || row.connections.surge == 0) continue;
        reporter.add_shared(
            model.workloads[row.workload_index], row.pool.where,
            {.before = "The budget is not known to fit, as it rests on a guess about ",
             .detail = row.guess.what,
             .fix = "Say what holds, with --pool WORKLOAD=N and --processes WORKLOAD=N. For a library's "
                    "default, pass --library WORKLOAD=NAME."});
    }
}

void ignored_settings(const Budget& budget, const Model& model, Reporter& reporter) {
    for (const auto& row : budget.rows) {
        if (row.ignored_setting.empty()) continue;
        reporter.add_shared(
            model.workloads[row.workload_index], row.pool.where,
            {.before = "A parameter of the URL looks like the pool size, and is not read as one by the library of ",
             .detail = row.ignored_setting,
             .fix = "Remove it, and set the size where the library reads it."});
    }
}

void pools_below_threads(const Budget& budget, const Model& model, Reporter& reporter) {
    for (const auto& row : budget.rows) {
        if (row.pool.origin != Origin::stated || !exceeds(row.threads.value, row.pool.value)) continue;
        reporter.add_shared(model.workloads[row.workload_index], row.pool.where,
                            {.before = "There are more threads than pooled connections in ",
                             .detail = fmt::format("{} and {}", shown(row.threads.value), shown(row.pool.value)),
                             .after = ". Under load the rest wait for one, and time out.",
                             .fix = "Lower the threads to the pool's size, or raise the pool if the budget has room."});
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

// A run would have to last more than an hour to meet the next of one that starts less often.
bool starts_hourly(const Workload& cron_job) {
    const auto fields = pieces(cron_job.object->spec()["schedule"].text(), " ");
    if (fields.size() == 1) return fields[0] == "@hourly" || is_placeholder(fields[0]);
    return fields.empty() || fields[1] == "*" || fields[1] == "*/1" || !whole_number(fields[0]);
}

void overlapping_runs(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        if (!workload.is("CronJob") || workload.strategy.type != "Allow" || !subject.uses_database[workload.index] ||
            !starts_hourly(workload))
            continue;
        reporter.add_shared(
            workload, workload.object->spec()["concurrencyPolicy"].where(),
            {.before = "The budget counts one run of ",
             .after = ". When the database is slow, runs pile up, and each takes connections of its own.",
             .fix = "Set concurrencyPolicy: Forbid."});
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
        {"over-user-limit", Severity::error, each_budget<over_user_limit>,
         "Clients want more connections than their user may have.", Standing::arithmetic},
        {"over-budget-terminating", Severity::warning, each_budget<over_budget_terminating>,
         "The budget fits only without terminating pods."},
        {"default-pool", Severity::warning, each_budget<default_pools>, "A pool is counted at its library's default."},
        {"guessed-pool", Severity::warning, each_budget<guessed_pools>,
         "The budget fits only if a pool stays near its library's default.", Standing::doubt},
        {"ignored-pool-setting", Severity::warning, each_budget<ignored_settings>,
         "The library does not read the pool size in the URL."},
        {"pool-below-threads", Severity::warning, each_budget<pools_below_threads>,
         "Sidekiq or Puma has more threads than connections."},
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
