// Causes that lie in a database, or in the pool of connections to it.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// Connections spend a moment between two borrowers, so even a full pool is seldom seen all busy.
constexpr double full_share = 0.7;
constexpr double next_to_none = 0.3;  ///< As a mean of connections, calls or cores.
/// A pod that holds this many times its connections has requests that wait for one.
constexpr double more_than_the_pool = 1.3;

std::string holder_of(const Inquiry& inquiry, const std::string& address) {
    for (const auto& [name, workload] : inquiry.workloads) {
        for (const auto& pod : workload.pods) {
            const Span lived{pod.appeared, pod.gone.value_or(Duration::max())};
            if (!address.empty() && pod.ip == address && lived.overlaps(inquiry.harm.opening)) return name;
        }
    }
    return {};
}

/// Whether the database has room for a workload's pools to grow by so many connections a pod, if that is known.
std::optional<bool> has_room(const Inquiry& inquiry, const std::string& workload, double more) {
    for (const auto& budget : inquiry.evidence.stated_budgets()) {
        const auto client = std::ranges::find(budget.workloads, workload, &PredictedBudget::Workload::name);
        if (client == budget.workloads.end() || !client->surge_pods || !budget.stated || !budget.usable) continue;
        const auto pods = static_cast<double>(client->terminating_pods.value_or(*client->surge_pods));
        return static_cast<double>(*budget.stated) + more * pods <= static_cast<double>(*budget.usable);
    }
    return std::nullopt;
}

Fix larger_pool(const Inquiry& inquiry, const std::string& workload, double open) {
    Fix fix{.object = inquiry.evidence.object_of(workload),
            .setting = Setting::pool_size,
            .advice = "Hold connections for less time, or raise the pool as far as the database has room."};
    const auto pool = inquiry.stated_count(workload, Setting::pool_size);
    if (pool) fix.from = *pool;
    const auto needed = inquiry.enough(open);
    if (!pool || !needed) return fix;
    const auto more = static_cast<double>(*needed) - open;
    const auto room = has_room(inquiry, workload, more);
    if (room == false) {
        fix.advice = fmt::format(
            "The peak needs about {} connections a pod, for which the database has no room. Hold "
            "them for less time, or put PgBouncer in front.",
            *needed);
        return fix;
    }
    const auto processes = static_cast<double>(inquiry.stated_count(workload, Setting::processes).value_or(1));
    fix.to = *pool + static_cast<std::int64_t>(std::ceil(more / std::max(1.0, processes)));
    fix.bound = Bound::at_least;
    fix.alternative = "hold connections for less time";
    fix.advice = room ? "" : "See first that the database has room for that.";
    return fix;
}

/// Whether a pod's connections stand at what its manifests let it open.
bool at_stated_size(const Inquiry& inquiry, const std::string& workload, double open) {
    return std::ranges::any_of(inquiry.evidence.stated_budgets(), [&](const PredictedBudget& budget) {
        const auto client = std::ranges::find(budget.workloads, workload, &PredictedBudget::Workload::name);
        return client != budget.workloads.end() && client->pool &&
               open >= full_share * static_cast<double>(*client->pool);
    });
}

}  // namespace

std::optional<DatabaseWork> work_of(const Inquiry& inquiry, const std::string& database, Span span) {
    auto seconds = inquiry.evidence.transactions(database).value_or(Samples<Transactions>());
    std::erase_if(seconds, [&](const auto* second) { return !span.contains(second->at); });
    if (seconds.empty()) return std::nullopt;
    DatabaseWork work{**std::ranges::max_element(seconds, {}, &Transactions::locked)};
    const auto mean = [&](double Transactions::* figure) {
        return std::ranges::fold_left(seconds | std::views::transform(figure), 0.0, std::plus()) /
               static_cast<double>(seconds.size());
    };
    work.busy = mean(&Transactions::busy);
    work.idle = mean(&Transactions::idle);
    work.locked = mean(&Transactions::locked);
    std::ranges::sort(seconds, {}, &Transactions::longest);
    work.longest = seconds[seconds.size() / 2]->longest;
    return work;
}

std::optional<DatabaseWork> database_behind(const Inquiry& inquiry, const Callee& callee) {
    for (const auto& [name, database] : inquiry.evidence.scenario().databases) {
        if (is_in_url(callee, database.url) || name == callee.name ||
            (!database.server.empty() && database.server == callee.workload))
            return work_of(inquiry, name, inquiry.harm.opening);
    }
    return std::nullopt;
}

std::optional<Cause> locks_in(const Inquiry& inquiry, const DatabaseWork& work) {
    // Where one session holds a row and one waits for it, that is half of them.
    constexpr double share_locked = 0.4;
    constexpr double fewest_locked = 0.5;
    if (work.locked < std::max(fewest_locked, share_locked * work.running())) return std::nullopt;
    const auto holder = holder_of(inquiry, work.blocker);
    const auto on_table = work.locked_table.empty() ? "" : " on " + work.locked_table;
    return Cause{
        .code = Code::database_locked,
        .workload = work.database,
        .words = fmt::format("queries wait for locks{} in the database {}", on_table, work.database),
        .condition = fmt::format("queries waited for locks in {}", work.database),
        .chain = {fmt::format("Of {} sessions at work, {} waited for a lock{}.", about(work.busy), about(work.locked),
                              holder.empty() ? "" : fmt::format(", behind a session of {}", holder))},
        .fixes = {{.advice = "Shorten the transactions that hold those locks, or spread the writes over more rows. "
                             "More pods or connections would only lengthen the queue."}},
        .figures = {{"table", work.locked_table}, {"holder", holder}, {"locked", work.locked}}};
}

Cause slow_database(const Inquiry& inquiry, const DatabaseWork& work, Duration each_request) {
    return {
        .code = Code::database_slow,
        .workload = work.database,
        .words = fmt::format("queries are slow in the database {}", work.database),
        .condition = fmt::format("queries were slow in {}", work.database),
        .chain = {fmt::format("It ran {} statements at once, and {} spent about {} in them.", about(work.running()),
                              inquiry.harm.requests.scheduled > 0 ? "a request" : "an item",
                              format_duration(each_request))},
        .fixes = {{.advice = "Find the slow or repeated queries, with pg_stat_statements, and index or batch them. A "
                             "larger pool would only add to the database's work."}},
        .figures = {{"running", work.running()}, {"each_s", seconds_json(each_request)}}};
}

std::optional<Cause> full_pool(const Inquiry& inquiry, const std::string& workload, const Inside& inside) {
    for (const auto& callee : inside.callees) {
        const auto work = database_behind(inquiry, callee);
        if (!work || callee.open < next_to_none || inside.in_hand < more_than_the_pool * callee.open) continue;
        const double open = callee.open * inquiry.pods(workload, inquiry.harm.opening);
        const double elsewhere = inside.waiting() - callee.waiting;
        // A pod that is short of CPU is slow to use the connections that it has, and more would not help it.
        if (elsewhere < next_to_none && work->idle >= work->running() && cores_of(inquiry, workload) >= a_whole_core)
            continue;
        // The server's figures are for all its clients.
        const bool busy = work->busy >= full_share * open &&
                          (work->idle > work->running() || 2 * callee.waiting >= full_share * callee.open);
        // With no transaction open, the server cannot tell a connection that is lent out from one that is free.
        const bool all_open = !busy && at_stated_size(inquiry, workload, callee.open);
        const bool lent_out =
            all_open && elsewhere >= full_share * callee.open && elsewhere * full_share <= callee.open;
        const bool leaked = all_open && work->busy < next_to_none && elsewhere < next_to_none &&
                            !inquiry.harm.shortfall && cores_of(inquiry, workload) < next_to_none;
        if (!busy && !lent_out && !leaked) continue;
        Cause cause{.code = Code::pool_full,
                    .workload = workload,
                    .words = fmt::format("{}'s pool of connections to {} is full", workload, work->database),
                    .condition = workload + "'s pool was full",
                    .chain = {fmt::format("A pod held {} requests at once, and had {} for them.", about(inside.in_hand),
                                          counted(std::llround(callee.open), "connection"))},
                    .fixes = {larger_pool(inquiry, workload, callee.open)},
                    .more_pods_help = true,
                    .figures = {{"open", callee.open}, {"in_hand", inside.in_hand}}};
        const bool held_idle = lent_out || work->idle > work->running();
        if (leaked || (held_idle && work->longest > inquiry.harm.opening.length() / 2 && elsewhere < next_to_none)) {
            cause.words += ", with connections that seem never to be given back,";
            cause.chain.emplace_back("They ran no statement, and the pod waited for no other call.");
            cause.fixes = {{.advice =
                                "Find the path, often one for errors, that takes a connection and does not return "
                                "it. A larger pool would only fill later."}};
            cause.more_pods_help = false;
        } else if (held_idle && elsewhere >= callee.open / 2) {
            const auto& other = inside.callees.at(&callee == &inside.callees.front() ? 1 : 0);
            cause.words +=
                fmt::format(", as connections {} held through calls to {},", busy ? "are" : "seem to be", other.name);
            if (!busy)
                cause.chain.push_back(
                    fmt::format("A cap of the same size on its calls to {} would look alike.", other.name));
            cause.fixes = {
                {.advice = fmt::format("Give the connection back before calling {}: read, release, call, then write.",
                                       other.name)}};
        } else if (held_idle) {
            cause.chain.emplace_back("Most of them were idle in a transaction.");
        } else {
            cause.chain.push_back(fmt::format("A transaction took up to {}.", format_duration(work->longest)));
        }
        return cause;
    }
    return std::nullopt;
}

}  // namespace peakproof::diagnosis
