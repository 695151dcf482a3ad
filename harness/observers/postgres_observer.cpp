#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "clients/kept_session.hpp"
#include "harness/observers/observer.hpp"
#include "harness/observers/relayed_sessions.hpp"
#include "harness/observers/transaction_meter.hpp"

namespace peakproof {
namespace {

// The keys are the fields of DatabaseLimits. Superusers are exempt from a role's limit.
constexpr auto limits_query = R"(
    select json_build_object(
        'datname', current_database(),
        'max_connections', current_setting('max_connections')::int,
        'server_reserved', current_setting('superuser_reserved_connections')::int
            + coalesce(current_setting('reserved_connections', true)::int, 0)
            + coalesce(current_setting('rds.rds_reserved_connections', true)::int, 0),
        'database_limits', (select coalesce(jsonb_object_agg(datname, datconnlimit), '{}')
                            from pg_database where datconnlimit >= 0),
        'role_limits', (select coalesce(jsonb_object_agg(rolname, rolconnlimit), '{}')
                        from pg_roles where rolconnlimit >= 0 and not rolsuper)),
        pg_has_role('pg_read_all_stats', 'usage'))";

// Without pg_read_all_stats, backend_type is null for other roles. Their clients are among the rows that have both
// a role and a database; so are their parallel workers, which errs on the high side. Sessions that come through a
// gateway get a row each.
constexpr auto sessions_query = R"(
    select host(client_addr), usename, application_name, datname, count(*),
           count(*) filter (where state not in ('idle', 'starting', 'disabled')),
           bool_or(state <> 'idle' or state_change > now() - interval '1 second'),
           case when host(client_addr) = any(string_to_array({0}, ',')) then client_port end,
           case when host(client_addr) = any(string_to_array({0}, ',')) then pid end
    from pg_stat_activity
    where backend_type = 'client backend' or (backend_type is null and usesysid is not null and datid is not null)
    group by 1, 2, 3, 4, 8, 9)";

using GroupKey = std::tuple<std::string, std::string, std::string, std::string>;  // As in ConnectionGroup.
using Counts = std::map<GroupKey, std::int64_t>;
using ByAddress = std::map<std::string, std::int64_t>;

std::vector<ConnectionGroup> changes(const Counts& before, const Counts& after) {
    std::vector<ConnectionGroup> changed;
    const auto add = [&](const GroupKey& key, std::int64_t count) {
        const auto& [address, role, application, datname] = key;
        changed.push_back({address, role, application, datname, count});
    };
    for (const auto& [key, count] : before) {
        if (!after.contains(key)) add(key, 0);
    }
    for (const auto& [key, count] : after) {
        if (!before.contains(key) || before.at(key) != count) add(key, count);
    }
    return changed;
}

class PostgresObserver : public Observer {
public:
    PostgresObserver(std::string database, std::string url)
        : database_(std::move(database)), session_(std::move(url)) {}

    SourceId source() const override { return SourceId::postgres(database_); }
    Duration interval() const override { return 100ms; }

    void see_through(const Relays& relays) override { relayed_ = RelayedSessions(relays); }

    void sample(const Recorder& recorder) override {
        auto& connection = session_.get();
        const auto settings = connection.query(limits_query).at(0);
        record_limits(settings.at(0).value(), recorder);

        Counts counts;
        ByAddress busy;
        bool used = false;
        for (const auto& row : sessions_on(connection)) {
            const auto text = [&](std::size_t column) { return row.at(column).value_or(""); };
            counts[{text(0), text(1), text(2), text(3)}] += parse_count(text(4));
            if (text(2) == own_application_name) continue;
            busy[text(0)] += parse_count(text(5));
            // One with no name yet may be the canary, logging in.
            used = used || (text(6) == "t" && !text(1).empty());
        }
        record_counts(std::move(counts), settings.at(1) == "t", recorder);
        record_busy(busy, recorder);
        if (!full_view_) return;
        if (std::exchange(used_, used) != used) recorder.record(DatabaseUsed{database_, used});
        if (auto second = transactions_.sample(connection)) {
            second->database = database_;
            recorder.record(std::move(*second));
        }
    }

private:
    /// With each real client's address in place of a gateway's.
    std::vector<postgres::Row> sessions_on(postgres::Connection& connection) {
        const auto gateways = postgres::quote_literal(fmt::to_string(fmt::join(relayed_.gateways(), ",")));
        auto rows = connection.query(fmt::format(sessions_query, gateways));
        std::vector<RelayedSessions::Session> sessions;
        const auto session_in = [](const postgres::Row& row) {
            return RelayedSessions::Session{row.at(0).value(),
                                            static_cast<std::uint16_t>(parse_count(row.at(7).value())),
                                            parse_count(row.at(8).value())};
        };
        for (const auto& row : rows) {
            if (row.at(7)) sessions.push_back(session_in(row));
        }
        relayed_.follow(sessions);
        for (auto& row : rows) {
            if (row.at(7)) row.at(0) = relayed_.client_of(session_in(row));
        }
        return rows;
    }

    void record_limits(const std::string& text, const Recorder& recorder) {
        if (text == limits_) return;
        auto limits = from_json<DatabaseLimits>(json::parse(text));
        limits.database = database_;
        recorder.record(std::move(limits));
        limits_ = text;
    }

    void record_counts(Counts counts, bool full_view, const Recorder& recorder) {
        auto changed = changes(counts_, counts);
        if (changed.empty() && full_view == full_view_) return;
        recorder.record(ConnectionsChanged{database_, full_view, std::move(changed)});
        counts_ = std::move(counts);
        full_view_ = full_view;
    }

    void record_busy(const ByAddress& busy, const Recorder& recorder) {
        // An address with no session left may pass to another pod, which starts from nothing.
        std::erase_if(highs_, [&](const auto& high) { return !busy.contains(high.first); });
        for (const auto& [address, count] : busy) {
            if (count <= highs_[address]) continue;
            highs_[address] = count;
            new_highs_[address] = std::max(new_highs_[address], count);
        }
        if (new_highs_.empty() || recorder.now() < next_busy_report_) return;
        recorder.record(ConnectionsBusy{database_, std::exchange(new_highs_, {})});
        next_busy_report_ = recorder.now() + 1s;
    }

    std::string database_;
    KeptSession session_;
    RelayedSessions relayed_;
    std::string limits_;
    Counts counts_;
    bool full_view_ = false;
    std::optional<bool> used_;
    TransactionMeter transactions_;
    ByAddress highs_;
    ByAddress new_highs_;
    Duration next_busy_report_{};
};

}  // namespace

void add_postgres_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [name, database] : scenario.databases) {
        observers.push_back(std::make_unique<PostgresObserver>(name, database.url));
    }
}

}  // namespace peakproof
