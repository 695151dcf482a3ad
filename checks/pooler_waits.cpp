#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "manifests/server_url.hpp"
#include "support/error.hpp"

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

    std::string question() const override { return "Does PgBouncer keep up with its clients?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const Span whole = evidence.timeline();
        PoolerState peak{};
        std::string host;
        std::optional<Span> late;
        for (const auto* state : evidence.pooler(database_).value_or(Samples<PoolerState>())) {
            if (state->at <= whole.from) peak = {};
            if (host.empty()) host = state->host;
            for (const auto field : {&PoolerState::clients, &PoolerState::waiting, &PoolerState::server_connections})
                peak.*field = std::max(peak.*field, state->*field);
            peak.longest_wait = std::max(peak.longest_wait, state->longest_wait);
            if (state->longest_wait > limit_ && state->at > whole.from)
                extend(late, {state->at - state->longest_wait, state->at});
        }
        if (peak.clients == 0)
            return Doubt{"pooler_unused", "no client was seen to use PgBouncer.",
                         "See that the application connects through it."};
        figures.evidence = {{"pooled_clients", peak.clients},
                            {"server_connections", peak.server_connections},
                            {"waiting", peak.waiting},
                            {"longest_wait_s", seconds_json(peak.longest_wait)}};
        const auto summary =
            fmt::format("{} clients shared {} server connections; up to {} waited, for at most {} (limit {})",
                        format_count(peak.clients), format_count(peak.server_connections), format_count(peak.waiting),
                        format_duration(peak.longest_wait), format_duration(limit_));
        if (!late) return held(evidence, Held{summary, {peak.clients, 1, "client"}}, host);
        const auto strain = evidence.strain(*late);
        return Broken{.cause = "pooler_exhausted",
                      .summary = summary + '.',
                      .fixes = {{.advice = "Raise default_pool_size as far as the server allows, use transaction mode, "
                                           "or shorten transactions."}},
                      .when = late,
                      .condition = "clients queued in PgBouncer",
                      .excuse = strain.only_if(strain.explains(peak.longest_wait, limit_))};
    }

private:
    Outcome held(Evidence& evidence, Held held, std::string host) const {
        if (limit_ >= evidence.timeline().length()) return cannot_break("it is longer than the run");
        if (host.empty()) {
            const auto& url = evidence.scenario().databases.at(database_).pooler_url;
            host = manifest::parse_address(url).value_or(manifest::ServerUrl()).host;
        }
        const auto endpoints = evidence.ready_endpoints(host.substr(0, host.find('.')));
        if (!endpoints) {
            held.not_shown = {
                {"pooler_replicas_unknown", "whether there are more PgBouncers than the one that was watched"}};
        } else if (const auto replicas = endpoints->highest(evidence.timeline()).value; replicas > 1) {
            return Doubt{"pooler_partly_seen",
                         fmt::format("only one of {:.0f} PgBouncers was watched: {}.", replicas, held.summary),
                         "Rehearse with one PgBouncer, or list a database for each, with a Service of its own."};
        }
        return held;
    }

    std::string database_;
    Duration limit_{};
};

}  // namespace

std::unique_ptr<Check> make_pooler_waits() {
    return std::make_unique<PoolerWaits>();
}

}  // namespace peakproof
