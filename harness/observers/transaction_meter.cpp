#include "harness/observers/transaction_meter.hpp"

#include <utility>

namespace peakproof {
namespace {

constexpr std::int64_t samples_per_report = 10;

constexpr auto transactions_query = R"(
    select count(*), count(*) filter (where state like 'idle in%'), count(*) filter (where wait_event_type = 'Lock'),
           coalesce(greatest(extract(epoch from max(clock_timestamp() - xact_start)), 0), 0)::numeric(12, 3)
    from pg_stat_activity
    where backend_type = 'client backend' and datname = current_database() and xact_start is not null
      and application_name not like 'peakproof%')";

// A wait for a row shows as one for a transaction, so its table is taken from those that the session is writing to.
// Both calls take the lock manager's own locks, so they are made once a second, and for a few sessions only.
constexpr auto locks_query = R"(
    with waiting as (select pid from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()
                     order by query_start limit 10)
    select (select relname from pg_locks join waiting using (pid) join pg_class on oid = relation
            where relkind in ('r', 'p') and (mode <> 'AccessShareLock' or not granted)
            group by 1 order by bool_or(locktype = 'tuple' or not granted) desc, count(*) desc limit 1),
           (select host(client_addr) from pg_stat_activity
            where wait_event_type is distinct from 'Lock' and pid in (select unnest(pg_blocking_pids(pid)) from waiting)
            order by xact_start limit 1))";

}  // namespace

std::optional<Transactions> TransactionMeter::sample(postgres::Connection& connection) {
    const auto row = connection.query(transactions_query).at(0);
    const auto figure = [&](std::size_t column) { return parse_number(row.at(column).value()); };
    const bool first_to_wait = second_.locked == 0 && figure(2) > 0;
    second_.busy += figure(0) / samples_per_report;
    second_.idle += figure(1) / samples_per_report;
    second_.locked += figure(2) / samples_per_report;
    second_.longest = std::max(second_.longest, from_seconds(figure(3)));
    if (first_to_wait) {
        const auto locks = connection.query(locks_query).at(0);
        second_.locked_table = locks.at(0).value_or("");
        second_.blocker = locks.at(1).value_or("");
    }
    if (++samples_ % samples_per_report != 0) return std::nullopt;
    return std::exchange(second_, {});
}

}  // namespace peakproof
