#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/series.hpp"
#include "manifests/server_url.hpp"
#include "model/history/observer_names.hpp"

namespace peakproof {
namespace {

class PoolerWaits : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("database", database_, "A database with a pooler_url.", "database");
        fields.required("max", limit_, "The longest that a client may wait for a server connection.");
    }

    void declare(const Scenario& scenario, Needs& /*needs*/) const override {
        if (scenario.databases.at(database_).pooler_url.empty())
            throw BadInput(fmt::format("the database '{}' needs a pooler_url", database_));
    }

    CheckResult judge(const Run& run) const override {
        auto result = examine(run.history);
        const auto& url = run.scenario.databases.at(database_).pooler_url;
        auto host = manifest::parse_address(url).value_or(manifest::ServerUrl()).host;
        for (const auto& state : run.history.all<PoolerState>()) {
            if (host.empty() && state.database == database_) host = state.host;
        }
        const auto replicas =
            endpoint_series(run.history, host.substr(0, host.find('.'))).highest(timeline(run.history)).value;
        if (result.status == Status::pass && replicas > 1) {
            result = {
                .cause = "pooler_partly_seen",
                .summary = fmt::format("only one of {:.0f} PgBouncers was watched: {}.", replicas, result.summary),
                .fix = "Rehearse with one PgBouncer, or list a database for each, with a Service of its own."};
        }
        return answering("Does PgBouncer keep up with its clients?", {observer_name::pooler(database_)}, result);
    }

private:
    CheckResult examine(const History& history) const {
        const Span whole = timeline(history);
        PoolerState peak{};
        std::optional<Span> late;
        for (const auto& state : history.all<PoolerState>()) {
            if (state.database != database_ || state.at > whole.to) continue;
            if (state.at <= whole.from) peak = {};
            for (const auto field : {&PoolerState::clients, &PoolerState::waiting, &PoolerState::server_connections})
                peak.*field = std::max(peak.*field, state.*field);
            peak.longest_wait = std::max(peak.longest_wait, state.longest_wait);
            if (state.longest_wait > limit_ && state.at > whole.from)
                extend(late, {state.at - state.longest_wait, state.at});
        }
        if (peak.clients == 0)
            return {.cause = "pooler_unused",
                    .summary = "no client was seen to use PgBouncer.",
                    .fix = "See that the application connects through it."};
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format(
                               "{} clients shared {} server connections; up to {} waited, for at most {} (limit {})",
                               format_count(peak.clients), format_count(peak.server_connections),
                               format_count(peak.waiting), format_duration(peak.longest_wait), format_duration(limit_)),
                           .evidence = {{"pooled_clients", peak.clients},
                                        {"server_connections", peak.server_connections},
                                        {"waiting", peak.waiting},
                                        {"longest_wait_s", seconds_json(peak.longest_wait)}}};
        if (!late) return result;
        result.status = Status::fail;
        result.cause = "pooler_exhausted";
        result.summary += '.';
        result.fix =
            "Raise default_pool_size as far as the server allows, use transaction mode, or shorten transactions.";
        result.when = late;
        result.condition = "clients queued in PgBouncer";
        if (const auto strain = strain_during(history, *late); strain.explains(peak.longest_wait, limit_))
            excuse(result, strain);
        return result;
    }

    std::string database_;
    Duration limit_{};
};

}  // namespace

std::unique_ptr<Check> make_pooler_waits() {
    return std::make_unique<PoolerWaits>();
}

}  // namespace peakproof
