#pragma once

#include <map>
#include <string>
#include <vector>

#include "checks/evidence/run.hpp"
#include "checks/evidence/workloads.hpp"

namespace peakproof::inline facts {

/// A stretch of the run under one limit.
struct LimitPeriod {
    Span span;
    std::int64_t limit = 0;
    std::int64_t usable = 0;    ///< Less the scenario's reserve.
    std::int64_t capacity = 0;  ///< At which the server refuses an ordinary login.
    bool imposed = false;       ///< Lower than at the start.
};

inline constexpr std::string_view logging_in = "logging in";  ///< The owner of sessions that have no role yet.

/// A workload, or a role whose sessions could be traced to none.
struct ConnectionOwner {
    std::string name;
    const Workload* workload = nullptr;
    std::int64_t peak = 0;
    std::int64_t pool = 0;         ///< The most that one pod held; an average where pods cannot be told apart.
    std::int64_t busiest = 0;      ///< The most that one pod used at once; zero if unknown.
    bool in_our_database = false;  ///< Some session of its was in the database that the URL names.
};

struct ConnectionCount {
    Duration at{};
    std::vector<std::int64_t> by_owner;  ///< Owners that came later are left off the end.
    std::int64_t used = 0;
    std::int64_t own = 0;  ///< peakproof's sessions, which `used` leaves out.
    std::int64_t terminating = 0;
};

/// The sessions that count against one limit: the server's, a database's or a role's.
struct LimitUsage {
    std::string limit_name;
    std::string our_database;  ///< The one that the URL names.
    bool shared = false;       ///< The server's limit, or that of the database in the URL.
    bool role_limits_hidden = false;
    std::vector<LimitPeriod> periods;
    std::vector<ConnectionOwner> owners;
    std::vector<ConnectionCount>
        counts;  ///< From the start of the timeline, whenever one of these or the limit changes.

    /// A role's or another database's, which no fault set.
    bool is_own() const { return !shared && !periods.front().imposed; }
    const LimitPeriod* period_at(Duration at) const;
    /// The highest count while the limit was in force.
    const ConnectionCount& fullest() const;
    std::int64_t most(std::int64_t ConnectionCount::* field) const {
        return (*std::ranges::max_element(counts, {}, field)).*field;
    }
};

/// The server's comes first. Empty if its limits were never read.
std::vector<LimitUsage> usages_of(const Run& run, const Workloads& workloads, const std::string& database);

/// PostgreSQL if its limits were never read.
DatabaseProduct product_of(const History& history, const std::string& database);

struct Refusals {
    std::optional<RefusalEvidence> evidence;  ///< Unset where nothing could have shown one.
    std::int64_t count = 0;
    std::optional<Span> when;
    std::string message;
};

Refusals refusals_of(const History& history, const std::string& database);

}  // namespace peakproof::inline facts
