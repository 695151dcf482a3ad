#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "checks/check_types.hpp"
#include "checks/verdict.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/history/history_file.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/redis_url.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_scenario.hpp"
#include "model/scenario/stored_texts.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const Catalogue every_type{check_types(), fault_types()};

LoadedScenario read_text(const std::string& text, const Overrides& overrides = {}, const std::string& variant = "") {
    const TemporaryDirectory folder;
    write_file(folder.path() / "scenario.yaml", text);
    write_file(folder.path() / "rate.csv", "time,MARKED-heading\n1900000000.1,50\n1900000010,50\n1900000020.3,250.5\n");
    return read_scenario({folder.path(), variant, overrides}, every_type);
}

const History& real_run() {
    static const auto history = read_history(PEAKPROOF_SOURCE_DIR "/tests/unit/scenario/format-1.jsonl.zst");
    return history;
}

std::vector<std::string> causes(const Scenario& scenario, const History& history) {
    const auto verdict = judge({scenario, history});
    std::vector<std::string> found{std::to_string(std::to_underlying(verdict.decision))};
    // Missing evidence is named after its observer, whose name may quote a query.
    for (const auto& check : verdict.checks)
        found.push_back(check.name.substr(0, check.name.find('/')) + ": " + check.cause);
    return found;
}

// It has the names of the real run. Each <a¦b> is one choice, and each § a new secret.
const std::string every_text = R"yaml(name: month-end
params: {passenger_rate: 250/s, token_rate: 100/s, who: shoppers, key_limit: <1ms¦5s>, login: §, unused: §, pw: <shop¦§>}
variants: {other: {login: §, unused: §}}
allow_hosts: [postgres]
databases:
  orders:
    url: "<postgres://monitor:${pw}@postgres/shop¦host = postgres password = ${pw} dbname=shop¦${secret:logins/url}>"
    admin_url: "<postgresql://§@postgres:5432/shop?sslpassword=§¦host=postgres password='a \\' §' options=§>"
    reserved: 30
  spare: {throwaway: {init: "create role r password '§'"}}
redis: {queue: {url: "redis://§:§@cache</1¦?db=1¦>"}}
kafka: {brokers: "kafka:9092", properties: {sasl.username: §, <anything¦sasl.jaas.config>: "a §"}}
stand_ins: {sqs: {sql: "select 1 where a = '§'", database: orders}}
production: {manifests: {chart: chart, set: {a.b: §}}}
patches:
  - {object: ConfigMap/spare-init, data: {name: §}, metadata: {annotations: {image: §}}}
  - object: StatefulSet/spare
    env: {PLAIN: "<§¦${login}>"}
    container: {args: [--token, §, "--x=§"], env: [{name: A, value: §}]}
    <pod¦spec>: {anything: {at: [§]}}
load:
  shoppers:
    http:
      url: "http://<§@¦u:§@¦>orchestrator</§¦/plan?a=${login}¦?§¦#§¦/{{data.c}}/§>"
      pod_header: x-pod
      headers: {tag: §, method: "{{data.c}} §", Host: §}
      body: "<§¦$${x} §¦${env:STORED_FORM_TEST}>"
      data: "c,§\n§,§\n"
      expect: {body_contains: §}
      tls: {certificate: "-----BEGIN §", key: §}
      mix:
        - {path: "/§", headers: {topic: §}, body: §}
        - steps:
            - {path: "/?§", capture: {token: {<json: /§¦between: [§, §]>}}, expect: {body_contains: §}}
            - {path: "/{{token}}", headers: {a: "{{token}}§"}}
    rate: [{hold: 50/s, for: 5s}, <{ramp_to: "${passenger_rate}", for: 10s}¦{replay: {file: rate.csv}, scale: 2}>, {hold: 250/s, until: faults_done}]
  auth:
    http: {url: "https://api", oauth2: {url: "https://§@idp/§", client_id: §, client_secret: §, scope: §}}
    bursts: {at: 1s, messages: 1}
  orders:
    kafka:
      topic: orders
      <key: "§{{message_id}}"¦headers: {id: "{{ message_id }} §"}¦value: '{"§": {{message_id}} }'>
      properties: {client.id: §}
    rate: [{hold: 20/s, for: 20s}]
faults: [{throttle: {service: model-gateway, rate: "${token_rate}"}, at: 25s, for: 15s}]
checks:
  - db_connections: {database: orders, headroom: 5%}
  - scales_out: {workload: orchestrator, within: <1s¦90s>}
  - http_slo: {load: "${who}", p99: "${key_limit}"}
  - nothing_lost: {load: orders, group: workers, database: orders, query: "select id from t where a = <'§'¦$q$'§$q$¦E'\\'§'>"}
  - kafka_lag: {group: workers, topic: orders, max: 20s, database: orders, completed: "select 1 </* /* */ § */¦-- it's §>"}
  - {name: mail, expression: {sql: "select n from jobs where queue_key='mail'", database: orders, max: 5}}
  - {name: post, expression: {sql: "select n from jobs where queue_key='<post¦§¦it''s §¦${login}>'", database: orders, max: 5}}
  - {name: up, expression: {promql: "up{a=<'§'¦\"\\\"§\"¦`§`>} # §", prometheus: "http://<§@¦u:§@¦>prometheus/§", max: 5}}
)yaml";

std::string one_of_every_text(std::mt19937& random) {
    constexpr std::string_view bar = "¦";
    auto text = every_text;
    for (auto open = text.find('<'); open != std::string::npos; open = text.find('<')) {
        const auto close = text.find('>', open);
        std::vector<std::string> choices;
        for (auto from = open + 1; from <= close;) {
            const auto to = std::min(text.find(bar, from), close);
            choices.push_back(text.substr(from, to - from));
            from = to + bar.size();
        }
        text.replace(open, close + 1 - open, choices.at(random() % choices.size()));
    }
    while (text.contains("§")) boost::replace_first(text, "§", fmt::format("MARKED{}x", random()));
    return text;
}

/// What the observers of its three expressions would record. Only the one for mail is within its bounds.
std::vector<Record> gauge_records(const Scenario& scenario) {
    std::vector<Record> records;
    for (const auto& [name, source] : scenario.needs.gauges) {
        records.push_back(
            {0s, "cli", std::ssize(records), GaugeSample{name, source.query.contains("'mail'") ? 1.0 : 9.0}});
        for (Duration at{}; at <= real_run().end(); at += 1s)
            records.push_back({at, "cli", std::ssize(records), Coverage{name, 1s, 1, 1s}});
    }
    return records;
}

const std::string small = R"(name: demo
params: {pool: 20, mode: fast, limit: 500ms, queue: mail, host: api}
databases: {main: {url: "postgres://app:shop@db:5433/orders"}}
load: {users: {http: {url: "http://${host}/plan", headers: {Accept: application/json}}, rate: [{hold: 1/s, for: 5s}]}}
checks:
  - http_slo: {load: users, p99: "${limit}"}
  - expression: {sql: "select n from jobs where queue = '${queue}'", database: main, max: 1}
)";

void find_undeclared(const json::value& schema, std::vector<std::string> keys, std::vector<std::string>& undeclared) {
    const auto& types = array_at(schema, "/type");
    if (types.size() == 3 && text_kind_at(keys) == TextKind::undeclared) undeclared.push_back(keys.back());
    for (const auto& choice : array_at(schema, "/anyOf")) find_undeclared(choice, keys, undeclared);
    if (const auto* members = value_at(schema, "/properties").if_object()) {
        for (const auto& member : *members) {
            keys.emplace_back(member.key());
            find_undeclared(member.value(), keys, undeclared);
            keys.pop_back();
        }
    }
}

}  // namespace

TEST_CASE("whatever validates is judged the same once it is stored, and holds no secret") {
    ::setenv("STORED_FORM_TEST", "MARKED-environment", 1);
    std::mt19937 random(14);
    std::set<std::string> seen;
    for (int round = 0; round < 16; ++round) {
        const auto text = one_of_every_text(random);
        INFO(text);
        const Overrides overrides{{"unused", "MARKED-1"}, {"load.orders.kafka.properties.a", "MARKED-2"}};
        const auto loaded = read_text(text, round % 2 == 0 ? overrides : Overrides(), round % 3 == 0 ? "other" : "");

        auto before = real_run();
        const TemporaryDirectory folder;
        HistoryWriter writer(folder.path() / "history", {.scenario = loaded.stored}, *loaded.secrets);
        for (const auto& record : gauge_records(loaded.scenario)) {
            std::visit([&](const auto& event) { before.add(record.at, event); }, record.event);
            writer.append(record);
        }
        writer.finish();
        const auto on_disk = read_history(folder.path() / "history");
        auto after = real_run();
        after.header = on_disk.header;
        auto kept = json::serialize(to_json(on_disk.header));
        for (const auto& sample : on_disk.all<GaugeSample>()) {
            after.add<GaugeSample>(sample.at, sample);
            kept += json::serialize(to_json<GaugeSample>(sample));
        }
        for (const auto& coverage : on_disk.all<Coverage>()) after.add<Coverage>(coverage.at, coverage);
        CHECK_THAT(kept, !ContainsSubstring("MARKED"));

        const auto again = reread_scenario(after, {}, every_type);
        const auto expected = causes(loaded.scenario, before);
        CHECK(causes(again, after) == expected);
        seen.insert_range(expected);
        for (const auto& [name, load] : loaded.scenario.load) {
            CHECK(to_json(again.load.at(name).plan) == to_json(load.plan));
            if (load.http) CHECK(address_of(*again.load.at(name).http).host == address_of(*load.http).host);
        }
    }
    // Mail's figure held, and its observer was sound. It is no pass only because the real run had no load `auth`.
    for (const auto* cause : {"mail: load_incomplete", "post: out_of_bounds", "up: out_of_bounds"})
        CHECK(seen.contains(cause));
}

TEST_CASE("every text that a check or a fault takes is a reference, or is declared") {
    const auto schema = scenario_schema(every_type);
    std::vector<std::string> undeclared;
    for (const std::string list : {"checks", "faults"})
        find_undeclared(value_at(schema, "/properties/" + list + "/items"), {list}, undeclared);
    const std::set<std::string> references{"after",  "credentials", "database", "from",     "load",     "of",
                                           "during", "redis",       "service",  "workload", "workloads"};
    REQUIRE_FALSE(undeclared.empty());
    for (const auto& key : undeclared) {
        CAPTURE(key);
        CHECK(references.contains(key));
    }
    CHECK(text_kind_at(std::vector<std::string>{"load", "users", "grpc", "message"}) == TextKind::undeclared);
}

TEST_CASE("what is safe is still shown") {
    const auto stored = read_text(small, {{"pool", "1500"}, {"load.users.http.body", "words"}}).stored;
    CHECK(stored.params ==
          Params{{"pool", "1500"}, {"mode", "redacted"}, {"limit", "500ms"}, {"queue", "redacted"}, {"host", "api"}});
    CHECK(stored.overrides == Overrides{{"pool", "1500"}, {"load.users.http.body", "redacted"}});
    CHECK(text_at(stored.resolved, "/databases/main/url") == "postgres://db:5433/orders");
    CHECK(text_at(stored.resolved, "/load/users/http/url") == "http://api/redacted");
    CHECK(text_at(stored.resolved, "/checks/1/expression/sql") == "select n from jobs where queue = 'redacted-1'");
    CHECK(read_text(small, {{"pool", "839201"}}).stored.params.at("pool") == "redacted");
}

TEST_CASE("what was withheld is blanked out of messages, and ordinary words are not") {
    const auto loaded =
        read_text(small + R"(redis: {cache: {throwaway: {}}}
kafka: {brokers: k, properties: {sasl.username: Zx81Qw77}}
patches:
  - object: StatefulSet/cache
    env: {LOG_LEVEL: error, UPSTREAM: "http://model-gateway", REPO: "https://sesame@git/", DSN: "host=db password = swordfish"}
    container: {image: "registry/app:1.2.3-f00ba4", args: [--token, opensesame], imagePullPolicy: IfNotPresent}
)",
                  {{"load.users.http.body", R"({"password": "sunshine", "item": "table", "a": "k9f3k2l1"})"}});
    for (const std::string secret : {"shop", "Zx81Qw77", "sesame", "swordfish", "opensesame", "sunshine", "k9f3k2l1"})
        CHECK(loaded.secrets->blank_out(fmt::format("got '{0}', and {0}.", secret)) == "got 'redacted', and redacted.");
    const std::string ordinary =
        "error: shoppers at model-gateway cannot plan a table as application/json; registry/app:1.2.3-f00ba4 "
        "IfNotPresent";
    CHECK(loaded.secrets->blank_out(ordinary) == ordinary);
    CHECK(without_credentials("https://word@a/ postgres://app@b/c http://u:p@d password = x y") ==
          "https://redacted@a/ postgres://app@b/c http://u:redacted@d password = redacted y");
}

TEST_CASE("judging again cannot change a query, and a check cannot hide in a Secret") {
    auto stored = read_text(small).stored;
    CHECK_THROWS_WITH(reread_scenario(stored, {{"queue", "post"}}, every_type), ContainsSubstring("run again"));
    CHECK_THROWS_WITH(
        reread_scenario(stored, {{"checks.expression.sql", "select n from jobs where queue = 'post'"}}, every_type),
        ContainsSubstring("run again"));
    reread_scenario(stored, {{"checks.expression.max", "7"}}, every_type);
    CHECK(text_at(stored.resolved, "/checks/1/expression/max") == "7");
    CHECK_THROWS_WITH(read_text(small, {{"checks.expression.sql", "select '${secret:a/b}'"}}),
                      ContainsSubstring("cannot come from a Secret"));
}

TEST_CASE("no problem in a stored scenario is ignored") {
    auto stored = read_text(small).stored;
    stored.source.at_pointer("/load/users/rate/0/hold") = "redacted";
    CHECK_THROWS_WITH(reread_scenario(stored, {}, every_type), ContainsSubstring("is not a rate"));
    ++stored.form;
    CHECK_THROWS_WITH(reread_scenario(stored, {}, every_type), ContainsSubstring("newer peakproof"));
}

TEST_CASE("what the first form left unreadable is mended, and a lost rate rules out GO") {
    auto history = real_run();
    auto& stored = history.header.scenario;
    const auto spoil = [&](const std::string& pointer, const json::value& value) {
        stored.source.set_at_pointer(pointer, value);
        stored.resolved.set_at_pointer(pointer, value);
    };
    spoil("/load/shoppers/http/data", "redacted");
    spoil("/load/shoppers/http/url", "http://orchestrator/{{data.id}}");
    spoil("/load/shoppers/http/oauth2",
          {{"url", "redacted"}, {"client_id", "redacted"}, {"client_secret", "redacted"}});
    spoil("/load/orders/kafka/key", "redacted");
    spoil("/checks/-", {{"nothing_lost", {{"load", "orders"}, {"group", "workers"}, {"topic", "out"}}}});
    stored.params["who"] = "redactedpers";
    stored.source.at_pointer("/checks/4/http_slo/load") = "${who}";

    auto whole = history;
    CHECK(causes(reread_scenario(whole, {}, every_type), whole).at(1) == "db_connections: connections_exhausted");
    CHECK(whole.all<Gap>().empty());

    spoil("/load/shoppers/rate/1/ramp_to", "redacted");
    spoil("/faults/0/throttle/rate", "redacted");
    CHECK(causes(reread_scenario(history, {}, every_type), history).at(1) == "db_connections: connections_exhausted");
    CHECK(std::ranges::contains(causes(reread_scenario(history, {}, every_type), history), "gap: events_lost"));
    CHECK_THAT(history.all<Gap>().at(0).reason, ContainsSubstring("load.shoppers.rate.ramp_to, faults.throttle.rate"));
}

TEST_CASE("a Redis database is named in the URL or beside it, and what cannot be read is refused") {
    const auto database_of = [](const std::string& server) {
        return redis::parse_url(read_text(small + "redis: {cache: {" + server + "}}").scenario.redis.at("cache").url)
            .database;
    };
    CHECK_FALSE(database_of("url: 'redis://cache/'"));
    for (const auto* server : {"url: 'redis://:p@cache/2'", "url: 'redis://cache?db=2'", "url: 'redis://cache/2?db=2'",
                               "url: 'redis://cache', database: 2", "throwaway: {}, database: 2"})
        CHECK(database_of(server) == 2);
    for (const auto* server :
         {"url: 'redis://cache/two'", "url: 'redis://cache/-1'", "url: 'redis://cache/1/2'",
          "url: 'redis://cache/1?db=2'", "url: 'redis://cache?db='", "url: 'redis://cache?database=2'",
          "url: 'redis://cache/99999999999'", "url: 'redis://cache/1', database: 2", "throwaway: {}, database: 16"})
        CHECK_THROWS_WITH(database_of(server), ContainsSubstring("scenario.yaml:8: "));
}
