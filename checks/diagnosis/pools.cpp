// Causes that lie in a pod's pool of connections to a database.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/database_words.hpp"
#include "checks/diagnosis/inquiry.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// Connections spend a moment between two borrowers, so even a full pool is seldom seen all busy.
constexpr double full_share = 0.7;
constexpr double next_to_none = 0.3;  ///< As a mean of connections, calls or cores.
/// A pod that holds this many times its connections has requests that wait for one.
constexpr double more_than_the_pool = 1.3;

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

Fix larger_pool(const Inquiry& inquiry, const std::string& workload, const std::string& database, double open) {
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
            "them for less time, or put {} in front.",
            *needed, words_for(inquiry.evidence.product_of(database)).pooler);
        return fix;
    }
    const auto processes = static_cast<double>(inquiry.stated_count(workload, Setting::processes).value_or(1));
    fix.to = *pool + static_cast<std::int64_t>(std::ceil(more / std::max(1.0, processes)));
    fix.bound = Bound::at_least;
    fix.alternative = "hold connections for less time";
    fix.advice = room ? "" : "See first that the database has room for that.";
    return fix;
}

/// What the manifests let one pod open.
std::optional<std::int64_t> stated_pool(const Inquiry& inquiry, const std::string& workload) {
    for (const auto& budget : inquiry.evidence.stated_budgets()) {
        const auto client = std::ranges::find(budget.workloads, workload, &PredictedBudget::Workload::name);
        if (client != budget.workloads.end() && client->pool) return client->pool;
    }
    return std::nullopt;
}

/// One workload's connections to one database.
struct Pool {
    const Inquiry& inquiry;
    const std::string& workload;
    const Inside& inside;
    const Callee& callee;
    DatabaseWork work;

    double waiting_elsewhere() const { return inside.waiting() - callee.waiting; }
    bool is_outnumbered() const { return inside.in_hand >= more_than_the_pool * callee.open; }

    /// The server's figures are for all its clients, so the pod's sockets must agree.
    bool is_busy() const {
        const double open = callee.open * inquiry.pods(workload, inquiry.harm.opening);
        return work.busy >= full_share * open && (work.idle > work.running() || callee.waiting >= next_to_none);
    }

    /// With no transaction open, the server cannot tell a connection that is lent out from one that is free.
    bool seems_lent_out() const {
        const auto stated = stated_pool(inquiry, workload);
        return stated && callee.open >= full_share * static_cast<double>(*stated) &&
               waiting_elsewhere() >= full_share * callee.open && waiting_elsewhere() * full_share <= callee.open;
    }

    /// Pods run dry one at a time, so each look counts alone. A queue for anything else would still be served.
    bool seems_to_leak() const {
        constexpr std::int64_t fewest_stuck = 3;
        constexpr std::int64_t fewest_looks = 3;
        const auto& harm = inquiry.harm;
        if (inquiry.began_starved()) return false;
        if (waiting_elsewhere() >= next_to_none || cores_of(inquiry, workload) >= next_to_none) return false;
        if (is_busy()) return work.idle > work.running() && work.longest > harm.opening.length() / 2;
        const auto stated = stated_pool(inquiry, workload);
        std::int64_t stuck = 0;
        std::int64_t with_all_open = 0;
        for (const auto& look : inquiry.waits.looks(workload, harm.opening)) {
            if (look.seen->in_hand < fewest_stuck) continue;
            ++stuck;
            const auto is_all_open = [&](const PodSockets::Calls& calls) {
                return calls.to.name == callee.name && stated && calls.open >= *stated;
            };
            with_all_open += std::ranges::any_of(look.seen->calls, is_all_open) ? 1 : 0;
        }
        const bool never_served = 2 * harm.requests.failed >= harm.requests.latency.count_above(harm.limit);
        return never_served && work.running() < next_to_none && stuck >= fewest_looks &&
               ratio(with_all_open, stuck).value() >= full_share;
    }

    Cause full() const {
        return {.code = Code::pool_full,
                .workload = workload,
                .words = fmt::format("{}'s pool of connections to {} is full", workload, work.database),
                .condition = workload + "'s pool was full",
                .chain = {fmt::format("A pod held {} requests at once, and had {} for them.", about(inside.in_hand),
                                      counted(std::llround(callee.open), "connection"))},
                .fixes = {larger_pool(inquiry, workload, work.database, callee.open)},
                .more_pods_help = true,
                .figures = {{"open", callee.open}, {"in_hand", inside.in_hand}}};
    }

    Cause leaking() const {
        auto cause = full();
        cause.words += ", with connections that seem never to be given back,";
        cause.chain = {
            "Requests waited while every connection was open and none ran a statement. The pods waited for no other "
            "call."};
        cause.fixes = {{.advice = "Find the path, often one for errors, that takes a connection and does not return "
                                  "it. A larger pool would only fill later."}};
        cause.more_pods_help = false;
        return cause;
    }

    Cause held_through_calls() const {
        const auto& other = inside.callees.at(&callee == &inside.callees.front() ? 1 : 0).name;
        auto cause = full();
        cause.words +=
            fmt::format(", as connections {} held through calls to {},", is_busy() ? "are" : "seem to be", other);
        if (!is_busy())
            cause.chain.push_back(fmt::format("A cap of the same size on its calls to {} would look alike.", other));
        cause.fixes = {{.advice = fmt::format(
                            "Give the connection back before calling {}: read, release, call, then write.", other)}};
        return cause;
    }

    std::optional<Cause> cause() const {
        if (seems_to_leak()) return leaking();
        if (!is_outnumbered()) return std::nullopt;
        if (!is_busy()) return seems_lent_out() ? std::optional(held_through_calls()) : std::nullopt;
        const bool idle = work.idle > work.running();
        if (idle && waiting_elsewhere() >= callee.open / 2) return held_through_calls();
        // A pod that is short of CPU is slow to use the connections that it has, and more would not help it.
        if (idle && cores_of(inquiry, workload) >= a_whole_core) return std::nullopt;
        auto found = full();
        found.chain.push_back(idle ? "Most of them were idle in a transaction."
                                   : fmt::format("A transaction took up to {}.", format_duration(work.longest)));
        return found;
    }
};

}  // namespace

std::optional<Cause> full_pool(const Inquiry& inquiry, const std::string& workload, const Inside& inside) {
    for (const auto& callee : inside.callees) {
        const auto work = database_behind(inquiry, callee);
        if (!work || callee.open < next_to_none) continue;
        if (auto cause = Pool{inquiry, workload, inside, callee, *work}.cause()) return cause;
    }
    return std::nullopt;
}

}  // namespace peakproof::diagnosis
