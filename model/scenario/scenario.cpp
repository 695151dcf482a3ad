// The keys of the scenario's own sections.

#include "model/scenario/scenario.hpp"

#include <array>

#include "model/scenario/redis_url.hpp"
#include "support/demand.hpp"
#include "support/text.hpp"

namespace peakproof {
bool is_filled_url(const std::string& url) {
    // An unset variable has been reported already.
    return !url.empty() && !url.starts_with("${secret:") && !url.contains("${env:");
}

void ThrowawayPostgres::describe(Fields& fields) {
    fields.optional("init", init, "SQL to run once, as the superuser.");
    const auto read = [&](const yaml::Node& node, Findings& findings) {
        max_connections.reset();
        findings.typed.try_emplace(&node);
        if (node.text != "unknown") Fields::read_value(node, findings, max_connections);
    };
    fields.custom(
        "max_connections", "Production's limit, or `unknown`, which no check passes against. Default: 100.", read, [] {
            return json::object{
                {"anyOf", json::array{Fields::schema_of<std::int64_t>(), json::object{{"const", "unknown"}}}}};
        });
}

void Database::describe(Fields& fields) {
    fields.optional("url", url, "A login for watching, best with pg_monitor.", postgres_url);
    fields.optional("admin_url", admin_url, "A login that faults may use to change the server.", postgres_url);
    fields.optional("canary_url", canary_url, "An ordinary role's login, tried twice a second to detect refusals.",
                    postgres_url);
    fields.optional("pooler_url", pooler_url,
                    "A stats user's login to the database `pgbouncer` of a PgBouncer in front.", postgres_url);
    fields.optional("server", server,
                    "The workload that runs the server: its log shows refusals, and a fault may restart it.",
                    "workload");
    fields.optional("reserved", reserved,
                    "Connections held back from applications, the server's own reserve included.");
    fields.optional("throwaway", throwaway, "Start a server for this run, as a Service of this database's name.");
    fields.demand(url.empty() == throwaway.has_value(), "url", "give either `url` or `throwaway`");
}

void ThrowawayRedis::describe(Fields& fields) {
    fields.optional("maxmemory", maxmemory, "As Redis writes it, such as 64mb. Default: no limit.");
    fields.optional("policy", policy, "Its maxmemory-policy. Default: noeviction.");
    const auto digits = std::min(maxmemory.find_first_not_of("0123456789"), maxmemory.size());
    fields.demand(
        digits > 0 && std::ranges::contains(std::array{"", "k", "kb", "m", "mb", "g", "gb"}, maxmemory.substr(digits)),
        "maxmemory", "expected bytes, or a size such as 64mb or 1gb");
    const std::vector<std::string> policies{"noeviction",   "allkeys-lru",  "allkeys-lfu",     "allkeys-random",
                                            "volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl"};
    fields.demand(std::ranges::contains(policies, policy), "policy", suggest(policy, policies));
}

void Redis::describe(Fields& fields) {
    fields.optional("url", url, "redis://[USER]:PASSWORD@HOST:PORT/DATABASE, for a login that may run INFO.");
    fields.optional("database", database, "The number of the database that holds the keys. Default: the URL's, or 0.");
    fields.optional("throwaway", throwaway, "Start a server for this run, as a Service of this name.");
    fields.demand(url.empty() == throwaway.has_value(), "url", "give either `url` or `throwaway`");
    fields.demand(!throwaway || database.value_or(0) <= 15, "database", "a throwaway server has databases 0 to 15");
    if (!is_filled_url(url)) return;
    demand_success(fields, "url", [&] {
        redis::parse_url(url);
        if (database) url = redis::with_database(url, std::to_string(*database));
    });
}

void Load::describe(Fields& fields) {
    fields.optional("http", http, "HTTP requests.");
    fields.optional("kafka", kafka, "Kafka messages.");
    plan.describe(fields);
    fields.demand(http.has_value() != kafka.has_value(), "http", "give either `http` or `kafka`");
}

void GuardRail::describe(Fields& fields) {
    fields.optional("errors", errors, "Stop above this share of failed requests. Default: 25%.");
    fields.optional("p99", p99, "Stop above this 99th percentile.");
    fields.optional("window", window, "Over this long. Default: 5s.");
    fields.demand(window >= 1s && window <= 10min, "window", "must be from 1s to 10m");
}

}  // namespace peakproof
