#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/e2e/running_shop.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("what was never put to the test does not pass", "[attached]") {
    Rehearsal run(RunningShop::shared().run_of(R"(
load:
  models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 20/s, until: faults_done}]}
  shoppers: {http: {url: "http://orchestrator/plan", pod_header: x-pod}, rate: [{hold: 20/s, until: faults_done}]}
  orders: {kafka: {topic: orders}, bursts: [{at: 0s, messages: 20, over: 1s}]}
faults:
  - {name: quiet, throttle: {service: postgres, rate: 1/s}, for: 2s}
  - {name: never, rolling_deploy: {workloads: worker}, when: {replicas: {orchestrator: max}}, wait_at_most: 2s}
checks:
  - probes_gate_traffic: {service: orchestrator}
  - kafka_lag: {group: nobody, topic: orders, max: 20s, drains_within: 1s}
)"));
    run.expect_exit(2);
    INFO(run.output());
    CHECK_THAT(text_at(run.check("fault/quiet"), "/summary"), ContainsSubstring("no traffic crossed"));
    CHECK(value_at(run.verdict(), "/faults/0/applied") == true);
    CHECK(value_at(run.verdict(), "/faults/0/observed") == false);
    CHECK_THAT(text_at(run.check("fault/never"), "/summary"), ContainsSubstring("replicas of orchestrator at max"));
    CHECK(text_at(run.check("probes_gate_traffic"), "/status") == "inconclusive");
    CHECK(text_at(run.check("kafka_lag"), "/status") == "inconclusive");
    CHECK_THAT(text_at(run.check("kafka_lag"), "/summary"), ContainsSubstring("unknown"));
}

TEST_CASE("dropped work fails, and connections that would not fit at maximum replicas do not pass", "[attached]") {
    Rehearsal run(RunningShop::shared().run_of(R"(
load:
  orders: {kafka: {topic: orders}, bursts: [{at: 0s, messages: 500, over: 1s}]}
checks:
  - db_connections: {database: orders}
  - kafka_lag: {group: workers, topic: orders, max: 20s, drains_within: 20s, completed: "select count(*) from orders"}
)"));
    run.expect_exit(1);
    INFO(run.output());
    CHECK(text_at(run.check("kafka_lag"), "/status") == "fail");
    CHECK_THAT(text_at(run.check("kafka_lag"), "/summary"), ContainsSubstring("committed all 500"));
    CHECK(run.check("db_connections").is_object());
    CHECK(text_at(run.check("db_connections"), "/status") != "pass");
}

TEST_CASE("a load that the generator cannot deliver gives requested against achieved rate", "[attached]") {
    Rehearsal run(RunningShop::shared().run_of(R"(
abort_when: {errors: 100%}
load:
  flood: {http: {url: "http://model-gateway/ping", connections: 8, timeout: 1s}, rate: [{hold: 5000000/s, for: 2s}]}
checks: [{http_slo: {load: flood, p99: 500ms, window: 2s}}]
)"));
    run.expect_exit(2);
    CHECK_THAT(text_at(run.check("load/flood"), "/summary"), ContainsSubstring("5,000,000/s"));
    CHECK(integer_at(run.verdict(), "/load/0/sent") < integer_at(run.verdict(), "/load/0/scheduled"));
}
