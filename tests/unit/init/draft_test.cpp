#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/init/first_scenario.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/outside_hosts.hpp"
#include "model/scenario/objects.hpp"
#include "model/scenario/stored_scenario.hpp"
#include "support/text.hpp"
#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {
namespace {

using Values = std::map<std::string, std::string>;

const std::string web_service =
    object("v1", "Service", "api", "spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}]}");
const std::string from_both = "envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: logins}}]";

/// What `init` writes for some manifests, and the objects that a run of it would deploy.
struct Drafted {
    explicit Drafted(Text manifests) {
        const TemporaryDirectory folder;
        write_file(folder.path() / "app.yaml", manifests);
        text = first_scenario(read_manifests(folder.path() / "app.yaml"), {{"app.yaml"}}, "");
        write_file(folder.path() / "scenario.yaml", text);
        INFO(text);
        CHECK_THAT(text, !ContainsSubstring("marked", Catch::CaseSensitive::No));
        REQUIRE_NOTHROW(loaded = read_scenario({folder.path()}, {check_types(), fault_types()}));
    }

    const yaml::Node& object(Text title) const {
        const auto found = std::ranges::find(loaded.manifests, title, kind_and_name);
        REQUIRE(found != loaded.manifests.end());
        return *found;
    }

    Values environment(Text title = "Deployment/api", Text name = "main") const {
        const manifest::Inventory inventory(loaded.manifests, "here");
        const manifest::Field pod(*pod_spec_of(object(title)));
        auto containers = read_containers(pod, "here", inventory);
        containers.append_range(read_init_containers(pod, "here", inventory));
        Values values;
        for (const auto& container : containers) {
            for (const auto& [key, variable] : container.env) {
                if (container.name == name) values[key] = variable.whole().value_or("?");
            }
        }
        return values;
    }

    bool leads_outside() const { return !manifest::outside_hosts(loaded.manifests, "").empty(); }

    std::string text;
    LoadedScenario loaded;
};

std::string api_with(const Values& settings) {
    std::string env;
    for (const auto& [name, value] : settings) env += variable(name, value);
    return workload({.env = env}) + web_service;
}

}  // namespace

TEST_CASE("each way to write an address leads to a throwaway server, and keeps its driver, number and pool") {
    const std::vector<std::pair<Values, Values>> rows{
        {{{"DATABASE_URL", "postgresql+psycopg://me:MARKED@pg.example.com:6543/shop?sslmode=require&pool_size=7"}},
         {{"DATABASE_URL", "postgresql+psycopg://app:throwaway@pg/app?pool_size=7"}}},
        {{{"JDBC", "jdbc:postgresql://10.1.2.3/shop?password=MARKED"}},
         {{"JDBC", "jdbc:postgresql://postgres/app?user=app&password=throwaway"}}},
        {{{"DSN", "host=pg.example.com dbname=shop password=MARKED sslmode=require connect_timeout=3"}},
         {{"DSN", "host=pg dbname=app user=app password=throwaway connect_timeout=3"}}},
        {{{"Main", "Host=pg.example.com;Database=shop;Password=MARKED;SSL Mode=Require;Maximum Pool Size=9"}},
         {{"Main", "Host=pg;Database=app;Username=app;Password=throwaway;Maximum Pool Size=9"}}},
        {{{"DB_HOST", "api.example.com"},
          {"DB_PORT", "6543"},
          {"DB_USER", "me"},
          {"DB_PASS", "MARKED"},
          {"DB_NAME", "shop"},
          {"DB_SSLMODE", "require"},
          {"MIGRATE_DB", "true"},
          {"SMTP_USER", "mail"}},
         {{"DB_HOST", "api-postgres"},
          {"DB_PORT", "5432"},
          {"DB_USER", "app"},
          {"DB_PASS", "throwaway"},
          {"DB_NAME", "app"},
          {"DB_SSLMODE", "disable"},
          {"MIGRATE_DB", "true"},
          {"SMTP_USER", "mail"}}},
        {{{"PGHOST", "pg.example.com"}, {"PGPASSWORD", "MARKED"}},
         {{"PGHOST", "pg"}, {"PGUSER", "app"}, {"PGPASSWORD", "throwaway"}, {"PGDATABASE", "app"}}},
        {{{"CACHE", "rediss://:MARKED@cache.example.com:6380/3?ssl_cert_reqs=required"}},
         {{"CACHE", "redis://cache:6379/3"}}},
        {{{"CACHE_HOST", "c.example.com"}, {"CACHE_PORT", "6380"}, {"CACHE_PASSWORD", "MARKED"}, {"CACHE_DB", "2"}},
         {{"CACHE_HOST", "c"}, {"CACHE_PORT", "6379"}, {"CACHE_PASSWORD", ""}, {"CACHE_DB", "2"}}},
        {{{"REDIS_HOST", "redis.example.com"}}, {{"REDIS_HOST", "redis"}, {"REDIS_PORT", "6379"}}},
        {{{"KAFKA_BROKERS", "a.example.com:9096,b.example.com:9096"}, {"KAFKA_SECURITY_PROTOCOL", "SASL_SSL"}},
         {{"KAFKA_BROKERS", "kafka:9092"}, {"KAFKA_SECURITY_PROTOCOL", "PLAINTEXT"}}},
        {{{"DATABASE_URL", "postgres://a.example.com/shop"},
          {"DIRECT_URL", "postgres://b.example.com/shop"},
          {"REPORTS_URL", "postgres://a.example.com/reports"},
          {"USERS_URL", "postgres://c.example.com/shop"}},
         {{"DATABASE_URL", "postgres://app:throwaway@a/app"},
          {"DIRECT_URL", "postgres://app:throwaway@a/app"},
          {"REPORTS_URL", "postgres://app:throwaway@a/app_2"},
          {"USERS_URL", "postgres://app:throwaway@c/app"}}},
    };
    for (const auto& [before, after] : rows) {
        const Drafted draft(api_with(before));
        INFO(draft.text);
        CHECK(draft.environment() == after);
        CHECK_FALSE(draft.leads_outside());
        CHECK(draft.text.contains("create database app_2") == after.contains("REPORTS_URL"));
    }
}

TEST_CASE("every kind of client is led away, by a patch where the value is stored") {
    const auto own = "env: [" + variable("DATABASE_URL", "postgres://admin:MARKED@pg.example.com/shop") + "]";
    const auto pod = "template: {spec: {containers: [{name: main, image: i, " + own + "}]}}";
    const Drafted draft(
        workload({.pod = "initContainers: [{name: migrate, image: i, " + own + "}, {name: wait, image: i, " +
                         from_both + "}]",
                  .env = variable("URL", "postgres://me:$(DB_PASSWORD)@$(DB_HOST)/shop"),
                  .container = from_both,
                  .sidecar = "{name: side, image: i, " + own + "}"}) +
        web_service +
        object("batch/v1", "Job", "seed", "spec: {" + pod + "}", "annotations: {helm.sh/hook: pre-install}") +
        object("batch/v1", "CronJob", "sweep", "spec: {jobTemplate: {spec: {" + pod + "}}}") +
        object("v1", "ConfigMap", "settings", "data: {DB_HOST: pg.example.com, DB_NAME: shop, DB_USER: me}") +
        object("v1", "Secret", "logins",
               "data: {DB_PASSWORD: " + to_base64("MARKED") +
                   ", REDIS_URL: " + to_base64("redis://:MARKED@marked.example.com/1") + "}") +
        object("v1", "Secret", "file", "stringData: {url: 'postgres://me:MARKED@pg.example.com/shop'}"));
    INFO(draft.text);
    const std::string url = "postgres://app:throwaway@pg/app";
    for (const auto& [title, name] : {std::pair{"Deployment/api", "migrate"},
                                      {"Deployment/api", "side"},
                                      {"Job/seed", "main"},
                                      {"CronJob/sweep", "main"}})
        CHECK(draft.environment(title, name) == Values{{"DATABASE_URL", url}});
    CHECK(draft.environment("Deployment/api", "wait") == Values{{"DB_HOST", "pg"},
                                                                {"DB_NAME", "app"},
                                                                {"DB_PASSWORD", "throwaway"},
                                                                {"DB_USER", "app"},
                                                                {"REDIS_URL", "redis://redis:6379/1"}});
    CHECK(draft.environment().at("URL") == url);
    CHECK(draft.object("ConfigMap/settings")["data"]["DB_HOST"].text == "pg");
    CHECK(draft.object("Secret/file")["stringData"]["url"].text == url);
    CHECK(draft.loaded.scenario.databases.size() == 1);
    auto kept = draft.loaded.stored;
    const auto stored = reread_scenario(kept, {}, {check_types(), fault_types()});
    CHECK_FALSE(stored.databases.at("pg").throwaway->max_connections.has_value());
    CHECK_FALSE(draft.leads_outside());
    CHECK_THAT(draft.text, !ContainsSubstring("schema.sql") && !ContainsSubstring(to_base64("MARKED")));
}

TEST_CASE("a Service that only leads outside, and a KEDA trigger, are led away too") {
    const auto triggers = [](Text more) {
        return scaled_object(
            "maxReplicaCount: 3, triggers: [{type: redis, authenticationRef: {name: prod}, metadata: {listName: jobs, "
            "address: 'cache.example.com:6380', enableTLS: 'true'}}, " +
            more + "]");
    };
    const auto manifests =
        api_with({{"DATABASE_URL", "postgres://db/shop"}, {"REDIS_URL", "rediss://cache.example.com:6380"}}) +
        object("v1", "Service", "db", "spec: {type: ExternalName, externalName: pg.example.com}");
    const Drafted draft(manifests + triggers("{type: postgresql, metadata: {host: pg.example.com, port: '5432', "
                                             "userName: me, password: MARKED, dbName: shop, query: select 1}}"));
    INFO(draft.text);
    CHECK(draft.environment().at("DATABASE_URL") == "postgres://app:throwaway@pg/app");
    CHECK_FALSE(draft.leads_outside());
    CHECK(yaml::to_json(draft.object("ScaledObject/api")["spec"]["triggers"]) == json::parse(R"([
        {"type": "redis", "metadata": {"listName": "jobs", "address": "cache:6379"}},
        {"type": "postgresql", "metadata": {"query": "select 1", "connection": "postgresql://app:throwaway@pg/app"}}])"));
    CHECK_THAT(Drafted(manifests + triggers("{type: datadog, metadata: {apiKey: MARKED}}")).text,
               ContainsSubstring("TODO ScaledObject/api: patch its redis trigger"));
}

TEST_CASE("what cannot be led away gets a TODO that names it") {
    const Drafted draft(
        workload({.pod = "initContainers: [{name: wait, image: i, command: [pg_isready, -h, pg.example.com]}]",
                  .env = variable("PAYMENTS", "https://pay.example.com/") + variable("DB_HOST", "pg.example.com") +
                         variable("SELF", "http://api.shop.svc/") +
                         "{name: REDIS_URL, valueFrom: {secretKeyRef: {name: cache, key: url}}}",
                  .container = "envFrom: [{secretRef: {name: vault}}]"}) +
        web_service);
    for (const auto* part :
         {"TODO Deployment api, container main: PAYMENTS names pay.example.com",
          "TODO Deployment api, init container wait: command names pg.example.com",
          "no variable gives it this: the user app, the password throwaway, the database app",
          "do not show REDIS_URL, so its patch is a guess", "TODO deploy a Secret vault", "namespace: shop"})
        CHECK_THAT(draft.text, ContainsSubstring(part));
    CHECK_THAT(draft.text, !ContainsSubstring("SELF") && !ContainsSubstring("Secret cache"));
}

TEST_CASE("a server that the manifests hold, and one that is not PostgreSQL, are left as they are") {
    ::setenv("MY_URL", "postgres://my/shop", 1);
    const Values held{{"REDIS_URL", "redis://cache/1"}, {"PROXY", "redis://localhost"}};
    CHECK(Drafted(api_with(held) + workload({.name = "cache", .image = "redis"}) + service("cache")).environment() ==
          held);
    for (const Values& mysql : {Values{{"DATABASE_URL", "mysql://my.example.com/shop"}},
                                Values{{"DB_HOST", "my.example.com"}, {"DB_PORT", "3306"}, {"DB_USER", "me"}},
                                Values{{"DB_HOST", "my.example.com"}, {"DB_CONNECTION", "mysql"}}}) {
        const Drafted draft(api_with(mysql));
        CHECK(draft.environment() == mysql);
        CHECK_THAT(draft.text, ContainsSubstring("names my.example.com"));
    }
}

TEST_CASE("a Celery worker's queue is watched where its broker keeps it, and the worker is deployed too") {
    const auto worker = [](Text broker) {
        return api_with({}) + workload({.name = "worker",
                                        .env = variable("CELERY_BROKER_URL", broker) +
                                               variable("CELERY_RESULT_BACKEND", "redis://cache/2"),
                                        .container = "command: [celery, -A, shop, worker, -Q, 'Mail,slow']"});
    };
    const auto watched = [](const Drafted& draft) {
        const auto& gauges = draft.loaded.scenario.needs.gauges;
        return gauges.empty() ? "" : gauges.begin()->second.url + " " + gauges.begin()->second.query;
    };
    const Drafted outside(worker("redis://:MARKED@cache.example.com/1"));
    CHECK_THAT(watched(outside), Catch::Matchers::EndsWith("/1 Mail"));
    CHECK_THAT(outside.text, ContainsSubstring("workloads: [api, worker]") && ContainsSubstring("queues a task"));
    CHECK(watched(Drafted(worker("redis://cache/4") + workload({.name = "cache", .image = "redis"}) +
                          service("cache"))) == "redis://cache:6379/4 Mail");
    const Drafted rabbit(worker("amqp://mq.example.com"));
    CHECK(watched(rabbit).empty());
    CHECK_THAT(rabbit.text, ContainsSubstring("TODO add a queue_backlog for worker"));
}

TEST_CASE("load enters at the front door, once, and asks as the probe does") {
    std::string manifests;
    for (const std::string name : {"a", "b", "c", "shop"})
        manifests +=
            workload({.name = name,
                      .container = "ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: "
                                   "{path: /up, port: http, httpHeaders: [{name: Host, value: shop.test}]}}"}) +
            object("v1", "Service", name,
                   "spec: {selector: {app: " + name + "}, ports: [{port: 81, targetPort: http}]}");
    const auto* same_labels =
        "spec: {replicas: 9, template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: m}]}}}";
    const Drafted draft(object("batch/v1", "Job", "migrate", same_labels) +
                        object("apps/v1", "Deployment", "mailer", same_labels) + manifests +
                        object("networking.k8s.io/v1", "Ingress", "door",
                               "spec: {rules: [{http: {paths: [{backend: {service: {name: shop}}}]}}]}"));
    const auto& scenario = draft.loaded.scenario;
    CHECK(scenario.name == "shop-peak");
    CHECK(scenario.load.at("shop").http->url == "http://shop:81/up");
    CHECK(scenario.load.at("shop").http->headers == Values{{"Host", "shop.test"}});
    CHECK_THAT(draft.text, ContainsSubstring("workloads: [shop, a, b]"));
}

TEST_CASE("faults wait until scaling is over, however far it goes, and take turns") {
    const auto manifests = api_with({{"MODEL", "http://model/"}}) + workload({.name = "model"}) +
                           object("v1", "Service", "model", "spec: {selector: {app: model}, ports: [{port: 80}]}");
    const Drafted scaled(manifests + hpa("minReplicas: 1, maxReplicas: 3"));
    const auto& faults = scaled.loaded.scenario.faults;
    CHECK_THAT(scaled.text, ContainsSubstring("within: 120s, if_needed: true"));
    CHECK(faults.at(0).trigger.at == 60s);
    CHECK(faults.at(0).trigger.replicas == Values{{"api", "settled"}});
    CHECK(faults.at(1).trigger.after == faults.at(0).name);
    CHECK(faults.at(1).trigger.pause == 3s);
    CHECK_THAT(scaled.text, ContainsSubstring("during: {throttle: {errors: 100%, p99: 3s"));
    CHECK_THAT(Drafted(manifests + hpa("minReplicas: 3, maxReplicas: 3")).text,
               !ContainsSubstring("scales_out") && ContainsSubstring("at: 45s"));
}

TEST_CASE("pools that may not fit get a slow database that fills them") {
    ::setenv("DB_URL", "postgres://db/shop", 1);
    const auto api = [](Text host, int pool) {
        return api_with({{"DATABASE_URL", "postgres://" + host + "/shop"}, {"DB_POOL_SIZE", std::to_string(pool)}}) +
               hpa("minReplicas: 1, maxReplicas: 4");
    };
    const auto server = [](Text limit, Text more = "") {
        return workload({.name = "db",
                         .kind = "StatefulSet",
                         .image = "postgres:18",
                         .container = "args: [-c, max_connections=" + limit + "]"}) +
               object("v1", "Service", "db", "spec: {selector: {app: db}, ports: [{port: 5432}], " + more + "}");
    };
    const Drafted unknown(api("pg.example.com", 50));
    CHECK_THAT(unknown.text, ContainsSubstring("{latency: {service: pg, add: 1000ms}, after: rolling_deploy") &&
                                 ContainsSubstring("may open 250 connections") &&
                                 ContainsSubstring("during: {latency: {errors: 100%"));
    CHECK_THAT(Drafted(api("db", 8) + server("30")).text,
               ContainsSubstring("{latency: {service: db, add: 400ms}") && ContainsSubstring("27 are usable"));
    for (const auto& manifests :
         {api("pg.example.com", 10), api("db", 50) + server("300"), api("db", 50) + server("30", "clusterIP: None")})
        CHECK_THAT(Drafted(manifests).text, !ContainsSubstring("latency"));
}

}  // namespace peakproof::test
