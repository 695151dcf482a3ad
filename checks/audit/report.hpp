#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "manifests/field.hpp"
#include "manifests/server_kinds.hpp"
#include "support/decision.hpp"

namespace peakproof::audit {

using namespace manifest;

/// `inferred`: from a variable that is only by convention the pool size. `implied`: by what the container runs.
BOOST_DEFINE_ENUM_CLASS(Origin, unknown, stated, inferred, implied, by_default, given)

/// A number, and where it came from or why it is unknown.
struct Figure {
    Count value;
    Origin origin = Origin::unknown;
    std::string note;
    yaml::Location where;
    bool is_unset = false;  ///< Unknown only because the default is.
    std::string setting;    ///< What to edit to change it, where that is known.
};

/// What a figure takes on trust.
struct Guess {
    std::string what;       ///< Empty where it takes nothing.
    std::int64_t rise = 1;  ///< How many times as much may well be the truth.
};

/// Pods or connections. Each figure includes the one before it.
struct Demand {
    Count peak = 0;
    Count surge = 0;
    Count terminating = 0;
};

struct WorkloadSummary {
    std::string kind;
    std::string name;
    std::optional<std::string> name_space;
    Count min_replicas;
    Demand pods;
    Count pool_size;
    std::optional<bool> has_readiness_probe;
    std::string label;  ///< Its name, with its namespace where another has the same.
};

/// One pool's share of a budget.
struct BudgetRow {
    std::string workload;
    std::size_t workload_index = 0;  ///< In `Report::workloads`.
    Figure replicas;
    Figure pool;
    Figure processes;      ///< For a pooler, its pairs of user and database.
    bool assumed = false;  ///< Nothing says which database the workload uses.
    Demand pods;
    Demand connections;
    /// Within budget, the largest that fit while all else stays as it is. Over it, this row's share of the room.
    /// Unset where that is unknown, or none would fit.
    Count safe_pool_with_surge, safe_pool;
    Count safe_replicas;        ///< The most that fit while all else stays as it is.
    std::vector<Figure> parts;  ///< The settings that `pool` adds up, with `overflow`.
    Figure overflow;
    std::string login;  ///< The user's name, or else what tells it from others. It may come from a Secret.
    bool knows_user = false;
    std::optional<std::size_t> user_index;  ///< In `Budget::users`.
    std::string ignored_setting;
    std::string container;  ///< Unless it is the pod's first.
    Figure threads;         ///< Of a process that holds a connection in each.
    Guess guess;

    Count per_pod() const { return times(pool.value, processes.value); }
};

/// The rows of a budget that log in as one user, who has a limit.
struct UserLimit {
    Figure limit;
    std::vector<std::size_t> rows;
    Demand known_demand;
};

/// An edit to one setting.
struct Change {
    std::vector<std::string> workloads;
    std::string setting;  ///< Empty for a pool whose setting has no known name.
    std::int64_t from = 0;
    std::int64_t to = 0;
    yaml::Location where;
    std::int64_t overflow = 0;  ///< What is still opened beyond a pool of that size.
    std::string threads;        ///< The setting of the threads that would then be more than the pool.
};

struct Budget {
    std::string name;
    std::vector<std::string> hosts;  ///< The Services and other names that clients reach it by.
    bool is_pooler = false;          ///< The limit is then the clients that all its instances accept.
    Figure max_connections;
    Figure reserved;
    Count usable;
    std::vector<std::string> might_be;  ///< For clients that could not be placed: the databases to choose from.
    bool pools_sessions = false;
    Count instances;           ///< The fewest that a pooler has.
    Count server_connections;  ///< The most that a pooler opens.
    std::vector<BudgetRow> rows;
    Demand demand;
    Demand known_demand;                        ///< Of the rows that are known, so a lower bound.
    Product product = Product::none;            ///< None where nothing tells.
    std::optional<std::size_t> server_index;    ///< In `Report::workloads`, for a server that is one of them.
    std::string server;                         ///< The `Object::place` of a server among the manifests.
    std::map<std::string, Figure> user_limits;  ///< By user; under "" for each that has none of its own.
    std::vector<UserLimit> users;
    std::vector<Change> changes;  ///< Together they make it fit.

    bool rests_on_guess() const {
        return std::ranges::any_of(
            rows, [](const BudgetRow& row) { return !row.guess.what.empty() && row.connections.surge > 0; });
    }
};

BOOST_DEFINE_ENUM_CLASS(Severity, error, warning, note)

struct Concerned {
    std::string workload;
    yaml::Location where;
};

struct Finding {
    std::string rule;
    Severity severity = Severity::note;
    bool is_question = false;  ///< Something is unknown, so the audit cannot pass.
    std::string workload;
    yaml::Location where;
    std::string message;
    std::string fix;
    std::string suppressed_because;
    std::vector<Concerned> others;  ///< Further workloads or objects that the same is true of.
};

struct Report {
    Decision verdict = Decision::inconclusive;
    std::vector<WorkloadSummary> workloads;
    std::vector<Budget> budgets;    ///< Databases, then poolers.
    std::vector<Finding> findings;  ///< Worst first.
    std::vector<Finding> suppressed;
    std::vector<std::string> uncounted;               ///< Beside a budget, the applications that are in none.
    std::map<std::string, std::int64_t> passed_over;  ///< How many objects of each kind were not read.
};

}  // namespace peakproof::audit
