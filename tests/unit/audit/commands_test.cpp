#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {
namespace {

const std::string pool_of_one = variable("DB_HOST", "pg") + variable("DB_POOL", "1");

/// With a pool of one in one pod, the demand is the number of processes.
std::string processes_of(Text script) {
    return budgets_in(workload({.env = pool_of_one, .container = "command: [sh, -c, '" + script + "']"}));
}

}  // namespace

TEST_CASE("each launcher's own flag counts its processes") {
    for (const auto* script :
         {"dramatiq app -p 8", "uwsgi -p 8 -w app:app", "php artisan octane:start --workers=8", "rq worker-pool -n 8",
          "huey_consumer app.huey -w 8 -k process", "falcon serve --count 8", "passenger start --max-pool-size 8"}) {
        INFO(script);
        CHECK(processes_of(script) == "pg 8/?");
    }
    for (const auto* script : {"dramatiq app", "sanic app --fast", "uwsgi /app/uwsgi.ini", "unicorn -c unicorn.rb",
                               "pm2-runtime ecosystem.config.js"}) {
        INFO(script);
        CHECK(processes_of(script) == "pg ?/?");
    }
    const App worker{.env = variable("DB_HOST", "pg") + variable("DB_POOL", "20"),
                     .container = "command: [jobs, --processes, '8']"};
    CHECK(finds(audit_of(postgres() + workload(worker)), "guessed-pool"));
}

TEST_CASE("a flag belongs to its own command in a script") {
    CHECK(processes_of("nc -z -w 30 pg 5432 && gunicorn app") == "pg 1/?");
    CHECK(processes_of("gunicorn -w 8 app & nc -z -w 1 pg 5432") == "pg 8/?");
    CHECK(processes_of("export WEB_CONCURRENCY=3; gunicorn --check-config app && gunicorn app") == "pg 3/?");
    CHECK(processes_of("celery -A a worker -c 8 & celery -A b worker -c 1") == "pg 9/?");
}

TEST_CASE("a server's file counts only if it is the one that is mounted") {
    const App app{.env = pool_of_one, .container = "command: [gunicorn, -c, /etc/app/gunicorn.py], "};
    CHECK(budgets_in(with_file(app, "gunicorn.py", "workers = 3")) == "pg 3/?");
    CHECK(budgets_in(with_file(app, "gunicorn.py", "timeout = 3")) == "pg 1/?");
    CHECK(budgets_in(with_file(app, "ca.crt", "-----BEGIN")) == "pg ?/?");
}

TEST_CASE("only the active profile's settings count") {
    const auto with_profile = [](Text env) {
        const std::string document = R"(\n---\nspring.config.activate.on-profile: )";
        const std::string pool = R"(\nspring.datasource.hikari.maximum-pool-size: )";
        return budgets_in(with_file({.env = env}, "application.yml",
                                    "spring.datasource.url: jdbc:postgresql://pg/x" + pool + "10" + document + "prod" +
                                        pool + "50" + document + "local" + pool + "2"));
    };
    CHECK(with_profile(variable("SPRING_PROFILES_ACTIVE", "prod")) == "pg 50/?");
    CHECK(with_profile(variable("SPRING_PROFILES_ACTIVE", "staging")) == "pg 10/?");
    CHECK(with_profile("") == "pg ?/?");
    CHECK(budgets_in(with_file({.env = variable("RAILS_ENV", "production")}, "database.yml",
                               R"(production: {adapter: postgresql, host: pg, database: a, pool: 10}\n)"
                               "staging: {adapter: postgresql, host: pg, database: b, pool: 25}")) == "pg 10/?");
}

TEST_CASE("a setting inside a block comment does not count") {
    CHECK(budgets_in(with_file({}, "config.php", R"($db_host = 'pg';\n$db_pool = 50;\n/*\n$db_pool = 5;\n*/)")) ==
          "pg 50/?");
    CHECK(budgets_in(with_file({}, "db.xml",
                               R"(<db>\n <host>pg</host>\n <pool>50</pool>\n <!--\n <pool>5</pool>\n -->\n</db>)")) ==
          "pg 50/?");
}

TEST_CASE("a word in a name does not hide a client") {
    CHECK(budgets_in(workload(
              {.env = variable("DIRECT_DEBIT_DB_HOST", "pg") + variable("DIRECT_DEBIT_DB_POOL", "50")})) == "pg 50/?");
    CHECK(budgets_in(workload({.env = pool_of_one,
                               .sidecar = "{name: audit-log, image: audit, env: [" + pool_of_one + "]}"})) == "pg 2/?");
    CHECK(budgets_in(workload({.env = variable("DB_URL", "postgres://app@pg/x?pool_size=10") +
                                      variable("READ_DB_URL", "postgres://reader@pg/x?pool_size=10")})) == "pg 20/?");
}

TEST_CASE("settings that may be one pool, or none, are not added up") {
    CHECK(budgets_in(workload({.env = pool_of_one + variable("DB_POOL_SIZE", "1")})) == "pg ?/?");
    CHECK(budgets_in(workload({.env = pool_of_one + variable("POOL_SIZE", "200")})) == "pg 1/?");
}

TEST_CASE("OpenShift's kinds and other makers' autoscalers are not passed over") {
    for (const auto& other :
         {object("apps.openshift.io/v1", "DeploymentConfig", "web", "spec: {" + pod_template({}) + "}"),
          object("template.openshift.io/v1", "Template", "web", "objects: [{spec: {" + pod_template({}) + "}}]"),
          object("example.com/v1", "Scaler", "api", "spec: {scaleTargetRef: {name: api}, maxReplicas: 50}")})
        CHECK(finds(audit_of(workload({}) + other), "unread-pods"));
}

}  // namespace peakproof::test
