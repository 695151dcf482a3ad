#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_scenario.hpp"
#include "support/error.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const Catalogue catalogue{check_types(), fault_types()};

const std::string plain = R"(name: demo
params: {rate: 50/s, limit: 500ms, pool: 5}
variants:
  busy: {rate: 900/s}
load:
  users:
    http: {url: "http://api/"}
    rate: [{hold: "${rate}", for: 30s}]
checks:
  - http_slo: {load: users, p99: "${limit}"}
)";

LoadedScenario read(const std::string& text, const ScenarioRequest& request = {}, const std::string& manifests = "") {
    const TemporaryDirectory folder;
    write_file(folder.path() / "scenario.yaml", text);
    write_file(folder.path() / "app.yaml", manifests);
    return read_scenario({folder.path(), request.variant, request.overrides}, catalogue);
}

std::string changed(const std::string& from, const std::string& to) {
    return boost::replace_first_copy(plain, from, to);
}

double rate_of(const Scenario& scenario) {
    return scenario.load.at("users").plan.stages.at(0).hold->per_second;
}

}  // namespace

TEST_CASE("an override beats a variant, which beats a param's default") {
    CHECK(rate_of(read(plain).scenario) == 50);
    CHECK(rate_of(read(plain, {.variant = "busy"}).scenario) == 900);
    CHECK(rate_of(read(plain, {.variant = "busy", .overrides = {{"rate", "7/s"}}}).scenario) == 7);
    CHECK(rate_of(read(plain, {.overrides = {{"load.users.rate.0.hold", "8/s"}}}).scenario) == 8);
    CHECK_THROWS_WITH(read(plain, {.variant = "bussy"}), ContainsSubstring("did you mean 'busy'?"));
    CHECK_THROWS_WITH(read(plain, {.overrides = {{"pol", "1"}}}),
                      "--set pol: unknown param 'pol'; did you mean 'pool'?");
    CHECK_THROWS_WITH(read(plain, {.overrides = {{"checks.http_slo.p9", "1s"}}}),
                      ContainsSubstring("unknown key 'p9'"));
}

TEST_CASE("every problem is listed at once, with its line and a suggestion") {
    const auto text = changed("load: users", "load: user") +
                      "  - http_sl: {}\nfaults:\n  - {throttle: {service: api, rate: fast}, for: 5s}\nnmae: x\n";
    CHECK_THROWS_WITH(read(text),
                      ContainsSubstring("scenario.yaml:10: unknown load 'user'; did you mean 'users'?") &&
                          ContainsSubstring("scenario.yaml:11: unknown key 'http_sl'; did you mean 'http_slo'?") &&
                          ContainsSubstring("scenario.yaml:13: rate: 'fast' is not a rate") &&
                          ContainsSubstring("scenario.yaml:14: unknown key 'nmae'; did you mean 'name'?"));
}

TEST_CASE("a password in the wrong place is not quoted back") {
    CHECK_THROWS_WITH(read(plain + "agents: postgres://u:MARK@db\n"),
                      ContainsSubstring("agents") && !ContainsSubstring("MARK"));
}

TEST_CASE("a fault that could not test anything is refused") {
    const auto with_fault = [](const std::string& fault) { return read(plain + "faults:\n  - " + fault + "\n"); };
    CHECK(
        with_fault("{throttle: {service: api, rate: 1/s}, at: 20s, for: 10s}").scenario.needs.gateways.contains("api"));
    CHECK_THROWS_WITH(with_fault("{throttle: {service: api, rate: 1/s}, at: 21s, for: 10s}"),
                      ContainsSubstring("outlasts the load"));
    CHECK_THROWS_WITH(with_fault("{throttle: {service: api, rate: 1/s}}"), ContainsSubstring("needs `for`"));
    CHECK_THROWS_WITH(with_fault("{rolling_deploy: {workloads: api}, after: rolling_deploy}"),
                      ContainsSubstring("must come earlier"));
    CHECK_THROWS_WITH(with_fault("{rolling_deploy: {workloads: api}, when: {replicas: {api: all}}}"),
                      ContainsSubstring("not 'max', 'settled' or a number"));
}

TEST_CASE("params fill manifests as text, and leave scripts alone") {
    const std::string manifests =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  pool: \"${pool}\"\n  run: echo ${HOME}\n";
    const auto loaded = read(plain + "deploy: app.yaml\n", {.overrides = {{"pool", "5\"\nkind: Secret"}}}, manifests);
    CHECK(yaml::to_json(loaded.manifests.at(0)["data"]) ==
          json::object{{"pool", "5\"\nkind: Secret"}, {"run", "echo ${HOME}"}});
    CHECK_THROWS_WITH(read(plain + "deploy: app.yaml\nfaults: [{rolling_deploy: {workloads: [api]}}]\n", {}, manifests),
                      ContainsSubstring("unknown workload 'api'"));
}

TEST_CASE("a scenario as Windows saves it reads the same") {
    const auto saved = "\xEF\xBB\xBF---\r\n" + boost::replace_all_copy(plain, "\n", "\r\n");
    CHECK(read(saved).stored.resolved == read(plain).stored.resolved);
}

TEST_CASE("no secret is stored, wherever it is given") {
    ::setenv("ANYTHING", "MARK-env", 1);
    ::setenv("WHOLE_URL", "postgres://admin:MARK-pass@db/app", 1);
    const auto loaded = read(R"(name: demo
params: {login: MARK-param, db_password: unset, host: api}
databases:
  main: {url: "postgres://monitor:${db_password}@db/app", admin_url: "${env:WHOLE_URL}", canary_url: "host=db password='MARK-a b'"}
redis: {cache: {url: "redis://:MARK-redis@cache"}}
kafka: {brokers: "kafka:9092", properties: {sasl.password: MARK-sasl}}
load:
  auth:
    http:
      url: "http://${host}/?api_key=MARK-query&x=${env:ANYTHING}"
      method: POST
      headers: {x-login: "Basic ${login}", Authorization: MARK-literal}
      body: "${env:ANYTHING}"
    rate: [{hold: 1/s, for: 5s}]
checks: [{http_slo: {load: auth, p99: 1s}}]
)",
                             {.overrides = {{"db_password", "MARK-set"}}});
    CHECK_THAT(json::serialize(to_json(loaded.stored)), !ContainsSubstring("MARK"));
    CHECK(loaded.scenario.databases.at("main").url == "postgres://monitor:MARK-set@db/app");
    CHECK(loaded.secrets->blank_out("MARK-env, MARK-set and MARK-sasl") == "redacted, redacted and redacted");

    auto stored = loaded.stored;
    const auto again = reread_scenario(stored, {}, catalogue);
    CHECK(target_service(again, *again.load.at("auth").http) == "api");
    CHECK(again.load.at("auth").plan.fixed_length() == 5s);
}

TEST_CASE("judging again may change checks, and nothing that has already happened") {
    const auto rejudge = [](const Overrides& overrides) {
        auto stored = read(plain).stored;
        reread_scenario(stored, overrides, catalogue);
        return text_at(stored.resolved, "/checks/0/http_slo/p99");
    };
    CHECK(rejudge({}) == "500ms");
    CHECK(rejudge({{"limit", "1s"}}) == "1s");
    CHECK(rejudge({{"checks.http_slo.p99", "2s"}}) == "2s");
    CHECK_THROWS_WITH(rejudge({{"rate", "1/s"}}), ContainsSubstring("only the checks"));
    CHECK_THROWS_WITH(rejudge({{"pool", "1"}}), ContainsSubstring("only the checks"));
}

TEST_CASE("an expanded value is never expanded again") {
    std::mt19937 random(3);
    for (int round = 0; round < 500; ++round) {
        std::string value;
        for (auto length = random() % 12; length > 0; --length) value += "${}a"[random() % 4];
        CHECK(expand_text("<${a}>", [&](const std::string&) { return value; }, true) == "<" + value + ">");
        CHECK(expand_text(value, [](const std::string&) { return std::nullopt; }) == value);
    }
    CHECK(expand_text("$${a}", [](const std::string&) { return "x"; }, true) == "${a}");
}

TEST_CASE("only names of the run's own namespace count as inside it") {
    for (const char* host : {"api", "api.shop", "api.shop.svc", "api.shop.svc.cluster.local"})
        CHECK(service_named_by(host, "shop") == "api");
    for (const char* host : {"api.other", "api.shop.com", "10.0.0.1", "::1", "localhost", ""})
        CHECK(service_named_by(host, "shop").empty());
}

TEST_CASE("the schema names every fault and check, with its settings") {
    const auto schema = scenario_schema(catalogue);
    for (const auto& type : catalogue.checks)
        CHECK(value_at(schema, "/properties/checks/items/properties/" + type.name + "/properties").is_object());
    CHECK(value_at(schema, "/properties/faults/items/properties/throttle/required") == json::array{"service", "rate"});
}

TEST_CASE("two faults on one target may not overlap") {
    const auto with_second_at = [](const std::string& at) {
        return read(plain +
                    "faults:\n  - {throttle: {service: api, rate: 1/s}, for: 10s}\n"
                    "  - {throttle: {service: api, rate: 2/s}, for: 5s, at: " +
                    at + "}\n");
    };
    CHECK_THROWS_WITH(with_second_at("9s"), ContainsSubstring(":13: throttle-2 overlaps throttle on the Service api"));
    CHECK(with_second_at("10s").scenario.faults.size() == 2);
}

TEST_CASE("an escaped reference to a Secret stays literal") {
    auto loaded =
        read(changed(R"("http://api/")", R"("http://api/", headers: {X-Text: "$${secret:a/b} ${secret:a/b}"})"));
    fill_secrets(loaded, catalogue, [](const std::string& /*name*/) { return std::optional<std::string>("filled"); });
    CHECK(loaded.scenario.load.at("users").http->headers.at("X-Text") == "${secret:a/b} filled");
}
