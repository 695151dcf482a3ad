#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {

TEST_CASE("a budget that fits only on a guess is a question") {
    const auto asks = [](Text env, Text command, const audit::WorkloadFacts& facts = {}) {
        const App app{.env = env, .container = "command: [" + command + "]"};
        const auto report = audit_of(postgres() + workload(app) + service(), {.workloads = {{"api", facts}}});
        CHECK((report.verdict == Decision::inconclusive) == finds(report, "guessed-pool"));
        return finds(report, "guessed-pool");
    };
    const auto rails = variable("DB_HOST", "pg") + variable("RAILS_ENV", "production");
    CHECK(asks(rails, ""));
    CHECK(!asks(rails + variable("WEB_CONCURRENCY", "2"), ""));
    CHECK(!asks(rails, "", {.library = "rails"}));
    CHECK(asks(rails + variable("DB_POOL", "20"), "puma, -C, config/puma.rb"));
    CHECK(!asks(rails + variable("DB_POOL", "20"), "puma, -C, config/puma.rb", {.processes = 1}));
    CHECK(!asks(rails + variable("DB_POOL", "20"), ""));

    const auto python = variable("STORE", "postgresql+psycopg://pg/x") + variable("DB_POOL", "5");
    CHECK(asks(python, "tracker, server"));
    CHECK(!asks(python, "uvicorn, app"));

    const auto any = variable("DB_HOST", "pg") + variable("DB_POOL", "10");
    CHECK(asks(any + variable("SERVER_WORKER_AMOUNT", "5"), ""));
    CHECK(!asks(any + variable("SERVER_WORKER_AMOUNT", "4"), ""));
    CHECK(asks(any, "proxy, --num_workers, '8'"));
}

TEST_CASE("the server's own limit is not taken for a client's pool") {
    const auto host = variable("DB_HOST", "pg");
    const auto server = [](Text container) {
        return workload({.name = "pg", .image = "postgres", .container = container}) + service("pg");
    };
    const auto limited = server("args: [-c, max_connections=150]");
    CHECK(budgets_in(limited + workload({.env = host + variable("DATABASE_MAX_CONNECTIONS", "150")})) == "pg ?/147");
    CHECK(budgets_in(limited + workload({.env = host + variable("DATABASE_MAX_CONNECTIONS", "30")})) == "pg 30/147");
    const std::string shared = "envFrom: [{configMapRef: {name: all}}]";
    CHECK(budgets_in(server(shared) + workload({.env = host + variable("DB_POOL", "7"), .container = shared}) +
                     object("v1", "ConfigMap", "all", "data: {POSTGRES_MAX_CONNECTIONS: '200'}")) == "pg 7/97");
}

TEST_CASE("a limit that a script or the image may set is unknown") {
    const auto client = workload({.env = variable("DB_HOST", "pg") + variable("DB_POOL", "5")}) + service("pg");
    const auto script = [&](Text text) {
        return budgets_in(client + with_file({.name = "pg", .image = "postgres"}, "init.sql", text));
    };
    CHECK(script("ALTER SYSTEM SET max_connections TO 20;") == "pg 5/?");
    CHECK(script("-- max_connections stays") == "pg 5/97");
    CHECK(budgets_in(client + workload({.name = "pg", .image = "timescale/timescaledb"})) == "pg 5/?");
}

TEST_CASE("a client is found whose address is put together as it starts") {
    const auto hidden = [](Text name) {
        return "{name: " + name + ", valueFrom: {secretKeyRef: {name: s, key: k}}}, ";
    };
    CHECK(budgets_in(workload({.env = variable("DATASTORE_ENGINE", "postgres")})) == "unnamed-db ?/?");
    CHECK(budgets_in(workload({.env = variable("APP_DB", "pg://store:5432?d=x")})) == "store ?/?");
    CHECK(budgets_in(workload({.env = hidden("APP_DB")})) == "unnamed-db ?/?");
    CHECK(budgets_in(workload({.env = hidden("DB_USER") + variable("DB_TYPE", "sqlite")})) == "none");
    CHECK(budgets_in(with_file({}, "start.sh", R"(set -e\nexec app postgres://$(cat /run/where))")) ==
          "unnamed-db ?/?");
    CHECK(budgets_in(with_file({}, "start.sh", R"(set -e\n# or postgres://\nexec app)")) == "none");
    CHECK(
        finds(audit_of(workload({.pod = "volumes: [{name: v, csi: {volumeAttributes: {secretProviderClass: all}}}]"})),
              "unread-environment"));
}

TEST_CASE("nothing is asked about a program that calls itself on a database's port, or an empty Secret for logins") {
    const auto peer = [](Text image) {
        return budgets_in(workload({.env = variable("PEER", "store:3306")}) +
                          workload({.name = "store", .image = image, .container = "command: [./app]"}) +
                          service("store"));
    };
    CHECK(peer("app:1") == "none");
    CHECK(peer("other:1") == "store ?/?");
    const auto asks = [](Text secret) {
        return finds(
            audit_of(
                workload({.container = "envFrom: [{secretRef: {name: " + secret + "}}, {configMapRef: {name: c}}]"}) +
                object("v1", "Secret", secret, "type: Opaque") + object("v1", "ConfigMap", "c", "data: {A: b}")),
            "unknown-pool");
    };
    CHECK(asks("db-login"));
    CHECK(audit_of(workload({.container = "envFrom: [{secretRef: {name: s}}, {configMapRef: {name: c}}]"}) +
                   object("v1", "Secret", "s", "type: Opaque") + object("v1", "ConfigMap", "c", "data: {A: b}"))
              .verdict == Decision::go);
}

TEST_CASE("the text names guesses, overflows, namesakes and what is in no budget") {
    const auto python = [](Text name_space) {
        return workload({.metadata = "namespace: " + name_space,
                         .spec = "replicas: 2",
                         .env = variable("DATABASE_URL", "postgresql+psycopg://db.example.com/x")});
    };
    const auto text =
        as_text(audit_of(python("a") + python("b") + workload({.name = "jobs", .metadata = "namespace: a"}),
                         {.every_database = {.max_connections = 99}}));
    CHECK_THAT(text, ContainsSubstring("total, on a guess") && ContainsSubstring("  b/api: pool 15"));
    CHECK_THAT(text, ContainsSubstring("a pool of at most 2 (12 with overflow)"));
    CHECK_THAT(text, ContainsSubstring("no manifest shows them a database: jobs."));
    CHECK(finds(audit_of(workload({.spec = "replicas: 2"}) + service(), {.all_notes = true}), "no-pdb"));
}

TEST_CASE("a pool is read from a connection's options, and from a WSGI server's variables") {
    const auto with = [](Text env, Text container = "") {
        return budgets_in(postgres() + workload({.env = variable("DB_HOST", "pg") + env, .container = container}));
    };
    CHECK(with(variable("RAILS_ENV", "production") + variable("POSTGRESQL_OPTIONS", "?pool=50")) == "pg 50/97");
    CHECK(with(variable("DB_ARGS", "sslmode=require&connection_limit=15")) == "pg 15/97");
    CHECK(with(variable("REDIS_OPTIONS", "pool=50")) == "pg ?/97");
    const auto django = variable("DB_ENGINE", "django.db.backends.postgresql");
    CHECK(with(django, "command: [gunicorn, --workers, '4', --threads, '8']") == "pg 32/97");
    const auto wsgi = django + variable("X_UWSGI_NUM_OF_PROCESSES", "4") + variable("X_UWSGI_NUM_OF_THREADS", "8");
    CHECK(with(wsgi, "ports: [{containerPort: 80}], envFrom: [{secretRef: {name: extra}}]") == "pg 32/97");
    CHECK(with(wsgi, "command: [./work.sh]") == "pg ?/97");
    CHECK(with("", "command: [/usr/sbin/nginx]") == "none");
    CHECK(budgets_in(workload({.env = variable("SPRING_R2DBC_URL", "r2dbc:postgresql://pg/x") +
                                      variable("SPRING_DATASOURCE_URL", "jdbc:postgresql://pg/x")})) == "pg 10/?");
}

TEST_CASE("advice to shrink a pool names the threads that would starve") {
    const auto report = audit_of(postgres() + workload({.spec = "replicas: 6",
                                                        .env = variable("DB_HOST", "pg") + variable("DB_POOL", "20") +
                                                               variable("SIDEKIQ_CONCURRENCY", "20")}));
    CHECK_THAT(report.findings.at(0).fix, ContainsSubstring("DB_POOL to 8 for api (and SIDEKIQ_CONCURRENCY likewise"));
}

}  // namespace peakproof::test
