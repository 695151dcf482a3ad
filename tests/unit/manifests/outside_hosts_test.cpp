#include "manifests/outside_hosts.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/ranges.h>

#include "manifests/host_scanner.hpp"
#include "support/text.hpp"

using namespace peakproof;
using namespace peakproof::manifest;

namespace {

using Lines = std::vector<std::string>;

std::string joined(const Lines& hosts) {
    return fmt::to_string(fmt::join(hosts, " "));
}

Lines found_in(const std::string& manifests, const std::string& present = "") {
    Lines lines;
    for (const auto& found : outside_hosts(yaml::parse(manifests, "app.yaml"), "shop", yaml::parse(present, "cluster")))
        lines.push_back(fmt::format("{} {} -> {}", found.where.to_string(), found.place(), found.host));
    return lines;
}

std::string pod_with_url(const std::string& host) {
    return fmt::format(
        "{{kind: Pod, metadata: {{name: p}}, spec: {{containers: [{{name: c, env: [{{name: URL, value: "
        "'http://{}/'}}]}}]}}}}\n",
        host);
}

}  // namespace

TEST_CASE("hosts are found in a variable") {
    const auto [name, value, hosts] = GENERATE(table<std::string, std::string, std::string>({
        {"DATABASE_URL", "postgres://app:s3.cr@t/x?y@Orders.Example.com:5432/orders", "orders.example.com"},
        {"DATABASE_URL", "postgres://app:two words@db.production/orders", "db.production"},
        {"DATABASE_URL", "postgresql:///orders?host=db.production&password=a.b:12", "db.production"},
        {"X", "jdbc:postgresql://a.prod:5432,b.prod/orders", "a.prod b.prod"},
        {"X", "mongodb://u:p@a.prod:1,b.prod:2/x?replicaSet=rs.0", "a.prod b.prod"},
        {"X", "jdbc:oracle:thin:@//ora.prod:1521/x", "ora.prod"},
        {"X", "app:pw@tcp(my.prod)/orders", "my.prod"},
        {"X", "host = db.prod dbname=x password = pass.word.com", "db.prod"},
        {"X", "Server=tcp:sql.prod,1433;Database=x;Password=a.b.com", "sql.prod"},
        {"X", "https://TOKEN.A@git.example.com/a@b.c", "git.example.com"},
        {"X", "dns:///api.prod:443", "api.prod"},
        {"X", "http://[2001:db8::1]:80/", "2001:db8::1"},
        {"X", "[2001:db8::2]:5432", "2001:db8::2"},
        {"X", "10.1.2.3", "10.1.2.3"},
        {"X", "orders.prod.example.com", "orders.prod.example.com"},
        {"X", "http://api/", "api"},
        {"PGHOST", "db.production", "db.production"},
        {"DB_HOST_REPLICA", "203.0.113.9", "203.0.113.9"},
        {"KAFKA_BROKERS", "kafka,k1.prod, k2.prod:9092", "k1.prod k2.prod"},
        {"JAVA_OPTS", "-Xmx1g -Ddb.host=db.prod -Dlog=com.example.net", "db.prod"},
        {"DB_SECRET", R"({"host":"db.prod","password":"a.b.com"})", "db.prod"},
    }));
    CAPTURE(name, value);
    CHECK(joined(hosts_in_variable(name, value)) == hosts);
}

TEST_CASE("what is plainly no address is passed over") {
    const auto [name, value] = GENERATE(table<std::string, std::string>({
        {"APP_MODULE", "app.main:app"},
        {"DJANGO_SETTINGS_MODULE", "config.settings.local"},
        {"SERVER", "server.js"},
        {"BROKER", "dramatiq.brokers.redis.RedisBroker"},
        {"LOGGER", "org.apache.commons.net"},
        {"APP_VERSION", "10.2.3.4"},
        {"X", "1.2.3.4"},
        {"X", "main.py:42"},
        {"HOST", "0.0.0.0"},
        {"URL", "http://127.0.0.1:80,http://localhost/,http://[::1]:80"},
        {"URL", "sqlite:///data/app.db"},
        {"URL", "file://etc/app.d"},
        {"FROM_ADDRESS", "ops@mail.example.com"},
        {"ALLOWED_HOSTS", "localhost,shop.example.com"},
        {"CORS_ORIGINS", "https://shop.example.com"},
        {"NO_PROXY", "a.example.com"},
        {"RANGE", "10.0.0.0/8"},
        {"WORKER_IMAGE", "registry.example.com:5000/app"},
        {"DB_PASSWORD", "http://a.example.com:12"},
        {"API_KEY", "a.b.com"},
    }));
    CAPTURE(name, value);
    CHECK(joined(hosts_in_variable(name, value)).empty());
}

TEST_CASE("hosts are found in commands") {
    const auto [words, hosts] = GENERATE(table<Lines, std::string>({
        {{"psql", "-h", "db.prod", "-f", "up.sql"}, "db.prod"},
        {{"mysql", "-hdb.prod"}, "db.prod"},
        {{"sh", "-c", "until nc -z db.prod 5432; do sleep 0.5; done; python -m http.server"}, "db.prod"},
        {{"run", "a #b", "--", "--url=https://a.prod"}, "a.prod"},
        {{"uvicorn", "--host", "0.0.0.0", "app.main", "--password", "a.b:12"}, ""},
        {{"gunicorn", "-k", "uvicorn.workers.UvicornWorker", "-c", "gunicorn.conf.py", "app.main:app"}, ""},
        {{"curl", "-H", "Host: shop.example.com", "localhost:80"}, ""},
    }));
    CAPTURE(words);
    CHECK(joined(hosts_in_command(words)) == hosts);
}

TEST_CASE("hosts are found in files, but not in their comments or schemas") {
    const auto [name, content, hosts] = GENERATE(table<std::string, std::string, std::string>({
        {"a.yaml", "# see https://a.example.com\nhosts:\n  - a.prod\n  - b.prod # c.prod:1\nmodule: x.y\n",
         "a.prod b.prod"},
        {"a.conf", "server {\n include mime.types;\n server_name a.example.com;\n proxy_pass http://b.prod;\n}",
         "b.prod"},
        {"a.xml", "<a xmlns=\"http://x.example.com/a\"><!-- b.prod:1\n c.prod:1 --><host>d.prod</host> e.f</a>",
         "d.prod"},
        {"a.json", R"({"$schema": "https://a.example.com/s", "url": "https://b.prod"})", "b.prod"},
        {"a.ini", "; a.prod:1\n[databases]\napp = host=b.prod port=1\n", "b.prod"},
        {"a.sql", "-- https://a.prod\nselect a.b from c.d;", ""},
        {"a.html", "<script src='https://a.example.com/a.js'>", ""},
        {"db-host", "db.prod\n", "db.prod"},
        {"password", "a.b.com\n", ""},
    }));
    CAPTURE(name, content);
    CHECK(joined(hosts_in_file(name, content)) == hosts);
}

TEST_CASE("no part of a URL's password is taken for its host") {
    std::mt19937 random(13);
    constexpr std::string_view letters = "ab.:/?#@%&+!-1";
    for (int round = 0; round < 2000; ++round) {
        std::string password = "p";
        while (password.size() < 10) password += letters[random() % letters.size()];
        if (password.contains("://")) continue;
        CAPTURE(password);
        REQUIRE(hosts_in_variable("URL", "postgres://app:" + password + "@db.prod:5432/x") == Lines{"db.prod"});
    }
}

TEST_CASE("each setting of each container that names an outside host is found") {
    const auto manifests = R"yaml(kind: ConfigMap
apiVersion: v1
metadata: {name: api, namespace: elsewhere}
data: {DATABASE_URL: "postgres://app:pw@db.production/x", STAGE: prod}
---
kind: ConfigMap
apiVersion: v1
metadata: {name: files}
data:
  used.yaml: "url: ${CACHE:redis://cache.prod}"
  unused.yaml: "url: http://unused.prod"
---
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          hostAliases: [{ip: 10.0.0.5, hostnames: [old.example.com]}]
          initContainers: [{name: migrate, envFrom: [{configMapRef: {name: api}}]}]
          containers:
            - name: job
              env:
                - {name: BROKER, valueFrom: {secretKeyRef: {name: there, key: url}}}
                - {name: STAGE, valueFrom: {configMapKeyRef: {name: api, key: STAGE}}}
                - {name: OWN, value: "http://api.$(POD_NAMESPACE).svc.cluster.local,http://old.example.com"}
              command: [psql, -h]
              args: ["db.$(STAGE)", "http://${TENANT}.example.com"]
              volumeMounts: [{name: files}]
          volumes: [{name: files, projected: {sources: [{configMap: {name: files, items: [{key: used.yaml, path: a}]}}]}}]
)yaml";
    const auto present = fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: there}}, data: {{url: {}}}}}",
                                     to_base64("amqp://u:pw@mq.prod"));
    CHECK(
        found_in(manifests, present) ==
        Lines{"app.yaml:20 CronJob nightly: hostAliases -> 10.0.0.5",
              "app.yaml:4 CronJob nightly, init container migrate: DATABASE_URL (from ConfigMap api) -> db.production",
              "cluster:1 CronJob nightly, container job: BROKER (from Secret there) -> mq.prod",
              "app.yaml:29 CronJob nightly, container job: args -> db.prod",
              "app.yaml:29 CronJob nightly, container job: args -> *.example.com",
              "app.yaml:10 CronJob nightly, container job: the file used.yaml (from ConfigMap files) -> cache.prod"});
    const auto missing = stores_not_among(yaml::parse(manifests, "app.yaml"));
    REQUIRE(missing.size() == 1);
    CHECK(missing[0].title() == "Secret there");
}

TEST_CASE("a host is inside only if it is a Service of the namespace that leads to its pods") {
    const std::string services = R"(
{kind: Service, metadata: {name: db}, spec: {selector: {a: b}}}
---
{kind: Service, metadata: {name: kafka}, spec: {clusterIP: None, selector: {a: b}}}
---
{kind: Service, metadata: {name: alias}, spec: {externalName: DB.example.com.}}
---
{kind: Service, metadata: {name: near}, spec: {externalName: db.shop.svc.cluster.local}}
---
{kind: Service, metadata: {name: loop}, spec: {externalName: loop}}
---
{kind: Service, metadata: {name: by-hand}, spec: {}}
)";
    for (const auto* host : {"db", "db.shop", "db.shop.svc.cluster.local.", "kafka-0.kafka", "near", "loop",
                             "a-0.a.shop.svc", "kubernetes.default.svc"}) {
        CAPTURE(host);
        CHECK(found_in(pod_with_url(host), services).empty());
    }
    for (const std::string host : {"db.production", "db.production.svc.cluster.local", "db.example.com", "x.db",
                                   "kafka-0.kafka.production", "db.shop.example.com", "by-hand"})
        CHECK(found_in(pod_with_url(host), services) == Lines{"app.yaml:1 Pod p, container c: URL -> " + host});
    CHECK(found_in(pod_with_url("alias"), services) == Lines{"app.yaml:1 Pod p, container c: URL -> db.example.com"});
    CHECK(found_in(services) == Lines{"app.yaml:6 Service alias: externalName -> db.example.com"});
}

TEST_CASE("a Cloud SQL instance is outside, though the application dials only its proxy") {
    const std::vector<std::string> instance{"acme-prod:europe-west1:orders"};
    CHECK(peakproof::manifest::hosts_in_command({"--port=5432", "acme-prod:europe-west1:orders"}) == instance);
    CHECK(peakproof::manifest::hosts_in_command({"-instances=acme-prod:europe-west1:orders=tcp:5432"}) == instance);
    CHECK(peakproof::manifest::hosts_in_variable(
              "DATABASE_URL", "postgres://app@/app?host=/cloudsql/acme-prod:europe-west1:orders") == instance);
    CHECK(peakproof::manifest::hosts_in_command({"rake", "db:schema:load"}).empty());
}
