#include <catch2/generators/catch_generators.hpp>

#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {

TEST_CASE("a mounted file names the server and the pool, in any common format") {
    const auto [name, text] = GENERATE(table<std::string, std::string>({
        {"a.yaml", R"(store:\n  address: pg:5432\n  maxConns: 40\n)"},
        {"a.yaml", R"(store: {host: pg, maxOpenConns: 40})"},
        {"a.yaml", R"(sql:\n  password: {{ env \"P\" }}\n  connectAddr: pg.default.svc:5432\n  maxConns: 40\n)"},
        {"a.json", R"({\"db\": {\"host\": \"pg\", \"password\": \"hunter2\", \"pool\": {\"min\": 2, \"max\": 40}}})"},
        {"a.toml", R"([cache]\nhost = \"memo\"\npool_size = 7\n[storage]\nhost = \"pg\" # primary\npool_size = 40\n)"},
        {"a.ini", R"(\uFEFF[Database]\r\nHOST = pg:5432\r\n;MAX_OPEN_CONN = 9\r\nMAX_OPEN_CONN = 40\r\n)"},
        {"application.properties",
         R"(spring.datasource.url=jdbc:postgresql://pg/x\nspring.datasource.hikari.maximum-pool-size=40)"},
        {"a.properties",
         R"(spring.datasource.url=jdbc:postgresql://pg/x\rspring.datasource.hikari.maximum-pool-size=40)"},
        {"a.json", R"(// Production\n{\"db\": {\"host\": \"pg\", \"pool\": 40}})"},
        {"app.env", R"(export DB_HOST=pg\nexport DB_POOL='40')"},
        {"a.xml",
         R"(<datasource>\n  <url>jdbc:postgresql://pg/x</url>\n  <max-pool-size>40</max-pool-size>\n</datasource>)"},
        {"config.php", R"(return [\n  'database' => [\n    'host' => 'pg',\n    'pool' => 40,\n  ],\n];)"},
        {"database.yml",
         R"(default: &d {host: pg, pool: 40}\ntest: {host: ci, adapter: postgresql}\nproduction: {<<: *d})"},
        {"a.yaml", R"(db:\n  host: ${SERVER}\n  pool: ${UNSET:40}\n)"},
        {"a.yaml", R"(main: {address: 'pg:5432', maxConns: 30}\nsearch: {address: 'pg:5432', maxConns: 10})"},
    }));
    INFO(text);
    CHECK(budgets_in(postgres() + with_file({.env = variable("SERVER", "pg")}, name, text)) == "pg 40/97");
}

TEST_CASE("a file counts only as far as it is in force") {
    const auto file = [](Text text, Text env = "") { return budgets_in(with_file({.env = env}, "a.ini", text)); };
    CHECK(file(R"([database]\ntype = sqlite3\nhost = 127.0.0.1:3306)") == "none");
    CHECK(file(R"([database]\nenabled = false\nhost = pg:5432)") == "none");
    CHECK(file(R"([server]\nlisten_address = pg:5432)") == "none");
    CHECK(file(R"([database]\nhost = pg\nmax_open_conn = 5)", variable("GF_DATABASE_MAX_OPEN_CONN", "50")) ==
          "pg 50/?");
    CHECK(file(R"([database]\nhost = old\npool = 5)", variable("DATABASE_HOST", "pg")) == "pg 5/?");

    const auto from_secret = [](Text mount) {
        return budgets_in(
            workload({.pod = "volumes: [{name: c, projected: {sources: [{secret: {name: s}}]}}]",
                      .container = "volumeMounts: [{name: c, " + mount + "}]"}) +
            object("v1", "Secret", "s", "stringData: {a.yaml: 'db: {host: hunter2.example.com, pool: 9}', b.txt: x}"));
    };
    CHECK(from_secret("") == "s/a.yaml 9/?");
    CHECK(from_secret("subPath: b.txt") == "none");
}

TEST_CASE("a plain address is a database's by its port, its driver or the server behind it") {
    const auto with = [](Text env, Text others = "") { return budgets_in(workload({.env = env}) + others); };
    CHECK(with(variable("STORE", "db.example.com:5432")) == "db.example.com ?/?");
    CHECK(with(variable("STORE_ENDPOINT", "pg") + variable("STORE_MAX_CONNS", "8"), postgres()) == "pg 8/97");
    CHECK(with(variable("STORE_HOST", "x") + variable("STORE_PORT", "3306")) == "x ?/?");
    CHECK(with(variable("STORE_HOST", "x") + variable("STORE_DRIVER", "mysql")) == "x ?/?");
    CHECK(with(variable("SOURCE", "app:hunter2@tcp(my:3306)/shop")) == "my ?/?");
    CHECK(with(variable("DSN", "mysql:host=my;dbname=shop")) == "my ?/?");
    CHECK(budgets_in(workload({.container = "args: ['--store=pg:5432']"})) == "pg ?/?");
    CHECK(with(variable("NO_PROXY", "pg:5432") + variable("POSTGRESQL_LOG_HOSTNAME", "false")) == "none");
    CHECK(with(variable("DB_HOST", "x:27017") + variable("DB_PASSWORD", "hunter2")) == "none");
    CHECK(with(variable("DB_HOST", "docs"), workload({.name = "docs", .image = "mongo"}) + service("docs")) == "none");
    CHECK(budgets_in(workload({.pod = "initContainers: [{name: wait, args: [wait-for, 'pg:5432']}]"})) == "pg ?/?");
}

TEST_CASE("a container's own command tells its connections") {
    const auto running = [](Text command, Text env = "", Text kind = "Deployment") {
        return budgets_in(postgres() + workload({.kind = kind,
                                                 .env = variable("DB_HOST", "pg") + env,
                                                 .container = "command: [" + command + "]"}));
    };
    CHECK(running("bundle, exec, sidekiq, -c, '25', -C, config/sidekiq.yml") == "pg 25/97");
    CHECK(running("sidekiq", variable("SIDEKIQ_CONCURRENCY", "12") + variable("WEB_CONCURRENCY", "4")) == "pg 12/97");
    CHECK(running("sidekiq", variable("RAILS_MAX_THREADS", "8")) == "pg 8/97");
    CHECK(running("sidekiq, -C, config/sidekiq.yml", variable("RAILS_MAX_THREADS", "8")) == "pg ?/97");
    CHECK(running("sidekiq, -c, '25'", variable("DB_POOL", "30")) == "pg 30/97");
    CHECK(running("sh, -c, 'exec sidekiq -c $THREADS'", variable("THREADS", "7")) == "pg 7/97");
    CHECK(running("sh, -c, 'exec sidekiq -c $THREADS'") == "pg ?/97");
    const auto pool = variable("DB_POOL", "5");
    CHECK(running("sh, -c, 'gunicorn -w ${WORKERS:-3} app'", pool) == "pg 15/97");
    CHECK(running("sh, -c, 'WEB_CONCURRENCY=2 puma'", pool) == "pg 10/97");
    CHECK(running("gunicorn, -c, gunicorn.conf.py", pool) == "pg ?/97");
    CHECK(running("celery, beat", pool + variable("GUNICORN_WORKERS", "3")) == "pg 5/97");
    const auto django = variable("DJANGO_SETTINGS_MODULE", "app");
    CHECK(running("gunicorn, -w, '4', --threads, '3'", django) == "pg 12/97");
    CHECK(running("gunicorn, -w, '4', -k, gevent", django) == "pg ?/97");
    CHECK(running("celery, worker, -c, '6'", django) == "pg 6/97");
    CHECK(running("rake, 'db:migrate'", variable("DB_POOL", "50"), "Job") == "pg 2/97");
    CHECK(running("node, stream.js", variable("RAILS_ENV", "production")) == "pg ?/97");
}

TEST_CASE("only a web server takes its workers from a shared ConfigMap") {
    const std::string shared = "envFrom: [{configMapRef: {name: shared}}]";
    const auto with = [&](App app) {
        app.container += shared;
        return budgets_in(
            postgres() + workload(app) +
            object("v1", "ConfigMap", "shared", "data: {DB_HOST: pg, DB_POOL: '5', WEB_CONCURRENCY: '3'}"));
    };
    CHECK(with({}) == "pg 15/97");
    CHECK(with({.container = "command: [./start.sh], ports: [{containerPort: 80}], "}) == "pg 15/97");
    CHECK(with({.container = "command: [python, consume.py], "}) == "pg 5/97");
    CHECK(with({.kind = "Job"}) == "pg 5/97");
    CHECK(with({.sidecar = "{name: sync, image: 'app:1', " + shared + "}"}) == "pg 20/97");
    CHECK(with({.sidecar = "{name: proxy, image: nginx, " + shared + "}"}) == "pg 15/97");
}

TEST_CASE("each library reads its own settings") {
    const auto pool = [](Text env, Text library = "") {
        return manifest::shown(
            audit_of(workload({.env = env}), {.workloads = {{"api", {.library = library}}}}).workloads.at(0).pool_size);
    };
    const auto url = [](Text text) { return variable("DATABASE_URL", text); };
    CHECK(pool(url("postgres://pg/x?connection_limit=2"), "prisma") == "2");
    CHECK(pool(url("postgres://pg/x?connection_limit=2"), "prisma7") == "10");
    CHECK(pool(url("postgres://pg/x?pool_size=2"), "node-postgres") == "10");
    CHECK(pool(url("postgres://pg/x?pool_max_conns=2"), "go") == "?");
    CHECK(pool(url("postgresql+psycopg://pg/x?pool_size=2")) == "15");
    CHECK(pool(url("mysql+pymysql://my/x")) == "15");
    CHECK(pool(url("mysql2://my/x?pool=7") + variable("RAILS_MAX_THREADS", "3")) == "7");
    CHECK(pool(url("mysql://my/x?connectionLimit=7"), "mysql2") == "7");
    CHECK(pool(url("ecto://pg/x?pool_size=7") + variable("POOL_SIZE", "3")) == "7");
    CHECK(pool(url("Server=my;Uid=app;Database=x;MaximumPoolSize=7")) == "7");

    const auto jdbc = variable("SPRING_DATASOURCE_URL", "jdbc:mysql://my/x?maxPoolSize=5");
    const auto hikari = variable("SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE", "50");
    CHECK(pool(jdbc) == "10");
    CHECK(pool(jdbc + hikari + variable("SPRING_DATASOURCE_TOMCAT_MAXACTIVE", "9")) == "50");
    CHECK(pool(jdbc + hikari + variable("JAVA_OPTS", "-Dspring.datasource.hikari.maximum-pool-size=20")) == "20");
    const auto r2dbc = [](Text text) { return variable("SPRING_R2DBC_URL", text); };
    CHECK(pool(r2dbc("r2dbc:pool:postgresql://pg/x?maxSize=100")) == "100");
    CHECK(pool(r2dbc("r2dbc:postgresql://pg/x?maxSize=100") + hikari) == "10");
    CHECK(pool(r2dbc("r2dbc:mysql://my/x") + variable("SPRING_R2DBC_POOL_MAXSIZE", "30") + jdbc + hikari) == "80");
    CHECK(pool(variable("QUARKUS_DATASOURCE_REACTIVE_URL", "postgresql://pg/x")) == "20");
}

}  // namespace peakproof::test
