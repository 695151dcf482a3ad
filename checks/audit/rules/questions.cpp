#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "checks/audit/pooler.hpp"
#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

void unknown_pools(const Budget& budget, const Model& model, Reporter& reporter) {
    for (const auto& row : budget.rows) {
        const auto& workload = model.workloads[row.workload_index];
        if (row.pods.terminating == 0) continue;
        if (!row.pool.value) {
            reporter.add_shared(
                workload, row.pool.where,
                {.before = "The pool size is unknown for ",
                 .detail = row.pool.note + (row.safe_pool ? fmt::format("; up to {} would fit", *row.safe_pool) : ""),
                 .fix = fmt::format("Pass --pool WORKLOAD=N{}, or annotate it with peakproof.dev/pool.",
                                    row.pool.is_unset ? " or --library WORKLOAD=NAME" : "")});
        }
        if (Pooler::in(workload) && row.processes.origin == Origin::by_default && !row.processes.note.empty() &&
            !workload.facts.pool) {
            reporter.add(workload, row.pool.where,
                         fmt::format("No client of {} is among the manifests. It opens a pool for each pair of user "
                                     "and database, and is counted for one.",
                                     row.workload),
                         fmt::format("Audit its clients with it, or pass the number of pairs as --processes {}=N.",
                                     row.workload));
        }
        if (!row.processes.value) {
            reporter.add_shared(workload, row.processes.where,
                                {.before = "The processes in a pod are unknown for ",
                                 .detail = row.processes.note,
                                 .fix = "Pass --processes WORKLOAD=N, or annotate it with peakproof.dev/processes."});
        }
    }
}

void unknown_limit(const Budget& budget, const Model& /*model*/, Reporter& reporter) {
    if (budget.usable || !budget.might_be.empty()) return;
    const auto& missing = budget.max_connections.value ? budget.reserved : budget.max_connections;
    const std::string flag = budget.max_connections.value ? "reserved" : "max-connections";
    reporter.add(nullptr, nullptr, missing.where,
                 fmt::format("The connection limit of {} is unknown: {}.{}", budget.name, missing.note,
                             budget.demand.terminating > 0
                                 ? fmt::format(" Its clients want up to {}{}.", shown(budget.demand.terminating),
                                               budget.rests_on_guess() ? ", on a guess" : "")
                                 : ""),
                 budget.is_pooler ? fmt::format("Give databases.{}.max_connections in a --config file.", budget.name)
                                  : fmt::format("Pass --{0} N, or annotate a client with peakproof.dev/{0}.", flag));
}

void unknown_database(const Budget& budget, const Model& model, Reporter& reporter) {
    constexpr std::size_t most_named = 5;
    if (budget.might_be.empty()) return;
    for (const auto& row : budget.rows) {
        reporter.add_shared(model.workloads[row.workload_index], row.pool.where,
                            {.before = "Nothing says which database is used by ",
                             .after = fmt::format(". It might be {}.",
                                                  fmt::join(budget.might_be | std::views::take(most_named), " or ")),
                             .fix = "Pass --database WORKLOAD=NAME, or annotate it with peakproof.dev/database."});
    }
}

void unknown_replicas(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        const bool uses_database = subject.uses_database[workload.index];
        if (!workload.max_replicas.value && (uses_database || !workload.is("DaemonSet"))) {
            reporter.add_shared(
                workload, workload.max_replicas.where,
                {.before = "The replicas are unknown for ",
                 .detail = workload.max_replicas.note,
                 .fix = workload.is("DaemonSet") ? "Pass --nodes N."
                                                 : "Audit the filled-in manifest, or pass --replicas WORKLOAD=N."});
        } else if (uses_database && !workload.pods().surge) {
            reporter.add(workload, workload.strategy.where,
                         fmt::format("The surge of {} is a placeholder.", workload.name()),
                         "Audit the filled-in manifest.");
        }
    }
    for (const auto& scaler : subject.model.autoscalers) {
        if (scaler.workload != nullptr || !scaler.target["name"].unknown()) continue;
        reporter.add(scaler.object, nullptr, scaler.target.where(),
                     fmt::format("What {} scales is a placeholder.", scaler.object->title()),
                     "Audit the filled-in manifest.");
    }
}

void unknown_users(const Budget& budget, const Model& model, Reporter& reporter) {
    if (budget.user_limits.empty()) return;
    std::map<std::string, Count> by_user;
    Count unknown = 0;
    for (const auto& row : budget.rows) {
        auto& total = row.knows_user ? by_user.try_emplace(row.login, 0).first->second : unknown;
        total = plus(total, larger(row.connections.peak, row.connections.surge).value_or(0));
    }
    const auto might_pass = [&](const auto& entry) {
        const auto& [user, limit] = entry;
        const auto passes = [&](const auto& known) {
            return (user.empty() || user == known.first) && exceeds(plus(known.second, unknown), limit.value);
        };
        return exceeds(unknown, limit.value) || std::ranges::any_of(by_user, passes);
    };
    const auto is_over = [](const UserLimit& user) { return exceeds(user.known_demand.surge, user.limit.value); };
    if (std::ranges::none_of(budget.user_limits, might_pass) || std::ranges::any_of(budget.users, is_over)) return;
    for (const auto& row : budget.rows) {
        if (row.knows_user) continue;
        reporter.add_shared(
            model.workloads[row.workload_index], row.pool.where,
            {.before = fmt::format(
                 "{} limits its users' connections, and that limit may be passed, depending on the user of ",
                 budget.name),
             .fix = "Annotate WORKLOAD with peakproof.dev/user."});
    }
}

// What the user meant to say would otherwise give way to a default in silence.
void unread_annotations(const Subject& subject, Reporter& reporter) {
    constexpr std::string_view prefix = "peakproof.dev/";
    const std::vector<std::string> keys{
        "pool",           "processes",       "replicas",  "library",   "database",   "user",         "max-connections",
        "reserved",       "startup-seconds", "load-path", "peak-rate", "pod-header", "task-request", "program",
        "monitor-secret", "canary-secret",   "params"};
    const auto key_of = [&](const Field& annotation) {
        return annotation.key().starts_with(prefix) ? annotation.key().substr(prefix.size()) : "";
    };
    for (const auto& workload : subject.model.workloads) {
        for (const auto& annotation : workload.object->root.at("metadata.annotations").items()) {
            if (const auto key = key_of(annotation); !key.empty() && !std::ranges::contains(keys, key))
                reporter.add(workload, annotation.where(),
                             fmt::format("{} on {} has no effect.", annotation.key(), workload.name()),
                             "There is no such annotation; " + suggest(key, keys));
        }
        for (const auto& annotation : workload.object->spec().at("template.metadata.annotations").items()) {
            if (const auto key = key_of(annotation);
                std::ranges::contains(keys, key) && !workload.object->annotation(key).given())
                reporter.add(workload, annotation.where(),
                             fmt::format("{} on the pods of {} has no effect.", annotation.key(), workload.name()),
                             fmt::format("Move it to the {}'s own metadata.", workload.object->kind));
        }
    }
}

void no_clients(const Subject& subject, Reporter& reporter) {
    const auto& model = subject.model;
    const auto uses_none = [](const Workload& workload) { return workload.facts.pool == 0; };
    if (std::ranges::all_of(model.workloads, uses_none)) return;
    const auto ask = [&](std::string message) {
        reporter.add(
            model.workloads.front().object, nullptr, {}, std::move(message),
            "Name each client with --pool WORKLOAD=N, and with --database WORKLOAD=NAME if there are several.");
    };
    if (model.options.every_database.max_connections && subject.budgets.empty())
        ask("A connection limit is given, and no workload shows a sign of using a database.");
    for (const auto& [name, facts] : model.options.databases) {
        if (!std::ranges::contains(subject.budgets, name, &Budget::name))
            ask(fmt::format("No workload is known to use the database {}.", name));
    }
}

}  // namespace

std::span<const Rule> question_rules() {
    using enum Standing;
    static constexpr auto rules = std::to_array<Rule>({
        {"unknown-pool", Severity::warning, each_budget<unknown_pools>, "A client's pool size is unknown.", question},
        {"unknown-limit", Severity::warning, each_budget<unknown_limit>, "A database's limit is unknown.", question},
        {"unknown-database", Severity::warning, each_budget<unknown_database>,
         "A client could be using any of several databases.", question},
        {"unknown-replicas", Severity::warning, unknown_replicas, "A workload's most pods are unknown.", question},
        {"unknown-user", Severity::warning, each_budget<unknown_users>,
         "Whether a user's own limit is passed depends on who logs in as it.", question},
        {"unread-annotation", Severity::warning, unread_annotations,
         "An annotation is misspelt, or on the pod template.", question},
        {"no-clients", Severity::warning, no_clients, "A database is given, and no client of it is found.", question},
    });
    return rules;
}

}  // namespace peakproof::audit
