#include "harness/fit/fit.hpp"

#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "checks/audit/audit.hpp"
#include "checks/check_types.hpp"
#include "checks/evidence/scale.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/fit/divider.hpp"
#include "harness/fit/footprint.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "model/scenario/stored_scenario.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const Catalogue& parts() {
    static const Catalogue catalogue{check_types(), fault_types()};
    return catalogue;
}

constexpr fit::Machine small_machine{2, 8e9};

LoadedScenario month_end(const std::string& file, const Overrides& overrides = {}) {
    return read_scenario({fs::path(PEAKPROOF_SOURCE_DIR) / "scenarios/month-end" / file, "", overrides}, parts());
}

LoadedScenario estate(const std::string& manifests, const std::string& keys = "") {
    const TemporaryDirectory folder;
    write_file(folder.path() / "app.yaml", manifests);
    write_file(
        folder.path() / "scenario.yaml",
        "name: estate\ndeploy: app.yaml\nload: {users: {http: {url: 'http://api/'}, rate: {hold: 1000/s, for: 60s}}}\n"
        "checks: [{no_restarts: {}}]\n" +
            keys);
    return read_scenario({folder.path()}, parts());
}

std::string deployment(std::int64_t replicas, const std::string& name = "api") {
    return fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {1}}}
spec:
  replicas: {0}
  selector: {{matchLabels: {{app: {1}}}}}
  template:
    metadata: {{labels: {{app: {1}}}}}
    spec:
      containers:
        - name: main
          image: app:1
          env: [{{name: DATABASE_URL, value: "postgres://app@orders/app"}}, {{name: DB_MAX_CONNECTIONS, value: "1000"}}]
          resources: {{requests: {{cpu: 500m}}}}
---)",
                       replicas, name);
}

json::value field_of(const LoadedScenario& loaded, const std::string& kind, std::string_view pointer) {
    const auto found =
        std::ranges::find(loaded.manifests, kind, [](const yaml::Node& object) { return object["kind"].text; });
    REQUIRE(found != loaded.manifests.end());
    return value_at(yaml::to_json(*found), pointer);
}

}  // namespace

TEST_CASE("month-end at 20 times its size divides back into month-end") {
    const auto production = month_end("full-size.yaml", {{"patches.3.spec.replicas", "20"}});  // Its gateways.
    const auto small = month_end("scenario.yaml");
    CHECK(fit::choose_divisor(production, {4, 16e9}, parts()) == 20);
    CHECK(fit::choose_divisor(month_end("full-size.yaml"), small_machine, parts()) == 40);
    auto model = fit::divided(production, 20, parts());

    CHECK(fit::footprint_of(model).at_peak == fit::footprint_of(small).at_peak);
    CHECK(fit::footprint_of(model).at_rest == fit::footprint_of(small).at_rest);
    const auto budget = audit::audit_objects(model.manifests, audit_options(model)).budgets.at(0);
    CHECK(budget.usable == 370);
    CHECK(budget.demand.peak == 160);
    CHECK(json::serialize(field_of(model, "StatefulSet", "")).contains("max_connections=400\""));
    CHECK(roundings(*model.scale_model, Lean::in_favour).empty());
    CHECK(roundings(*model.scale_model, Lean::against) ==
          std::vector<std::string>{"model-gateway's maxUnavailable, in percent, 100 for 25"});

    // What is judged later is what ran.
    for (const auto& scenario : {model.scenario, reread_scenario(model.stored, {}, parts())}) {
        CHECK(std::abs(scenario.load.at("shoppers").plan.stages.back().hold->per_second - 125) < 1e-6);
        CHECK(scenario.load.at("orders").plan.bursts.at(0).messages == 20'000);
        for (std::size_t index = 0; index < scenario.faults.size(); ++index)
            CHECK(scenario.faults[index].part->change() == small.scenario.faults.at(index).part->change());
    }
}

TEST_CASE("no rounding leaves a pod less load, or the pods more connections, unless it says so") {
    std::mt19937_64 random(18);
    for (int round = 0; round < 2000; ++round) {
        const auto divisor = static_cast<double>(2 + (random() % 400)) / 2;
        const auto pods = static_cast<std::int64_t>(1 + (random() % 3000));
        const auto limit = static_cast<std::int64_t>(1 + (random() % 20'000));
        fit::Divider divider(divisor);
        const auto few = divider.most_pods({}, pods);
        const auto few_connections = divider.shared("", limit);
        const auto& noted = divider.model().parts;
        INFO(pods << " pods and " << limit << " connections by " << divisor);
        CHECK((static_cast<double>(few) * divisor > static_cast<double>(pods)) == (noted[0].lean == Lean::in_favour));
        if (few_connections > 1) CHECK(few_connections * pods <= limit * few);
    }
}

TEST_CASE("a limit shrinks with the pods that were rounded most, and a pool of the same name stays") {
    const auto model =
        fit::divided(estate(deployment(70), "databases: {orders: {throwaway: {max_connections: 1000}}}"), 20, parts());
    CHECK(field_of(model, "Deployment", "/spec/replicas") == 3);
    // 42, and the three that the server keeps.
    CHECK(model.scenario.databases.at("orders").throwaway->max_connections == 45);
    CHECK(json::serialize(field_of(model, "StatefulSet", "")).contains("max_connections=45\""));
    CHECK(field_of(model, "Deployment", "/spec/template/spec/containers/0/env/1/value") == "1000");
    // Production loses a quarter of its pods in a rollout, and three pods would lose none.
    CHECK(field_of(model, "Deployment", "/spec/strategy/rollingUpdate/maxUnavailable") == "34%");
    CHECK(roundings(*model.scale_model, Lean::against).front() == "api's replicas, 3 for 70");
    CHECK(roundings(*model.scale_model, Lean::in_favour).empty());
}

TEST_CASE("an autoscaler's steps, a total as its target and a quota's room are divided too") {
    const auto model = fit::divided(estate(deployment(40) + R"(
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 40
  maxReplicas: 160
  metrics:
    - {type: External, external: {metric: {name: waiting}, target: {type: Value, value: 2k}}}
    - {type: External, external: {metric: {name: waiting}, target: {type: AverageValue, averageValue: 30}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 260, services: 5}}}
)"),
                                    20, parts());
    const auto spec = field_of(model, "HorizontalPodAutoscaler", "/spec");
    CHECK(value_at(spec, "/minReplicas") == 2);
    CHECK(value_at(spec, "/metrics/0/external/target/value") == "100");
    CHECK(value_at(spec, "/metrics/1/external/target/averageValue") == 30);
    // Left alone, it would go from 2 to 6 where production goes from 40 to 80.
    CHECK(value_at(spec, "/behavior/scaleUp/policies") ==
          json::parse(R"([{"type": "Percent", "value": 100, "periodSeconds": 15}])"));
    // Ten pods in a rollout, 60 to spare in production, and two of peakproof's own.
    CHECK(field_of(model, "ResourceQuota", "/spec/hard") == json::parse(R"({"pods": "15.000", "services": 5})"));
}

TEST_CASE("a step in percent that the HPA would round up comes less often, or is a rounding in favour") {
    const auto with_step = [](int percent) {
        return fit::divided(estate(deployment(60) + fmt::format(R"(
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: api}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: api}}
  minReplicas: 60
  maxReplicas: 160
  behavior: {{scaleUp: {{policies: [{{type: Percent, value: {}, periodSeconds: 15}}]}}}}
)",
                                                                percent)),
                            20, parts());
    };
    const auto period = [](const LoadedScenario& model) {
        return field_of(model, "HorizontalPodAutoscaler", "/spec/behavior/scaleUp/policies/0/periodSeconds");
    };
    CHECK(period(with_step(100)) == 15);
    CHECK(period(with_step(50)) == 20);
    CHECK_THAT(roundings(with_step(5).scale_model.value(), Lean::in_favour).at(0),
               ContainsSubstring("step up, in percent"));
}

TEST_CASE("the pods that a check asks for are out of the model's reach only if they are out of production's") {
    for (const auto& [wanted, divided] : {std::pair{"480", "12"}, {"481", "13"}, {"90", "3"}}) {
        const auto model = fit::divided(month_end("full-size.yaml", {{"checks.scales_out.to", wanted}}), 40, parts());
        const auto& checks = model.resolved["checks"].children;
        CHECK((*std::ranges::find_if(checks,
                                     [](const auto& check) { return bool(check["scales_out"]); }))["scales_out"]["to"]
                  .text == divided);
    }
}

TEST_CASE("partitions that load production's consumers unevenly, and the model's evenly, are a rounding in favour") {
    const auto in_favour = [](const std::string& partitions) {
        const auto consumer = boost::replace_first_copy(
            deployment(80), "env: [", "env: [{name: KAFKA_TOPIC, value: orders}, {name: KAFKA_GROUP_ID, value: api}, ");
        const auto topic =
            "\n{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaTopic, metadata: {name: orders}, spec: {partitions: " +
            partitions + "}}";
        return fmt::format(
            "{}", roundings(fit::divided(estate(consumer + topic), 40, parts()).scale_model.value(), Lean::in_favour));
    };
    CHECK_THAT(in_favour("100"), ContainsSubstring("api's busiest consumer, in percent of an even share, 100 for 160"));
    CHECK_THAT(in_favour("160"), !ContainsSubstring("busiest"));
}

TEST_CASE("the room on the nodes is divided, down to none") {
    for (const auto& [spare, divided] : {std::pair{60, 3}, {19, 0}}) {
        const auto keys = fmt::format("cluster: {{new_nodes: {{after: 1m, spare_pods: {}, pods_each: 40}}}}", spare);
        const auto nodes = fit::divided(estate(deployment(80), keys), 20, parts()).scenario.cluster.new_nodes.value();
        CHECK(nodes.spare_pods == divided);
        CHECK(nodes.pods_each == 2);
    }
}

TEST_CASE("a total that a query gives may be a time, and is not divided") {
    const auto model = fit::divided(estate(deployment(40) + R"(
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec:
  scaleTargetRef: {name: api}
  minReplicaCount: 40
  maxReplicaCount: 160
  triggers:
    - {type: prometheus, metricType: Value, metadata: {serverAddress: "http://p", query: age, threshold: "500"}}
    - {type: redis, metricType: Value, metadata: {address: "r:6379", listName: jobs, listLength: "500"}}
)"),
                                    20, parts());
    CHECK(field_of(model, "ScaledObject", "/spec/triggers/0/metadata/threshold") == "500");
    CHECK(field_of(model, "ScaledObject", "/spec/triggers/1/metadata/listLength") == "25");
    CHECK(model.scale_model->left_whole == std::vector<std::string>{"api's threshold"});
}

TEST_CASE("what cannot be divided is in the application's favour") {
    const auto model = fit::divided(
        estate(deployment(80) + deployment(2, "auth"), "databases: {orders: {url: 'postgres://monitor@orders/app'}}"),
        20, parts());
    CHECK(roundings(*model.scale_model, Lean::in_favour) ==
          std::vector<std::string>{"auth's replicas, 1 for 2", "orders's limit on connections, left as it is"});
}

TEST_CASE("a lab that is too small is said to be so before the run") {
    CHECK_THROWS_WITH(fit::check_room(estate(deployment(10)), small_machine),
                      ContainsSubstring("ask for 5 cores, and the lab has 2") && ContainsSubstring("--fit"));
    CHECK_THAT(fit::check_room(estate(deployment(4)), small_machine).value(), ContainsSubstring("2.5 cores"));
    CHECK_FALSE(fit::check_room(month_end("scenario.yaml"), small_machine));
}

TEST_CASE("a factor is a fraction, a decimal or a percentage, and never above 1") {
    for (const auto* factor : {"1/20", "0.05", "5%", "2/40"}) CHECK(fit::parse_divisor(factor) == 20);
    CHECK(fit::parse_divisor("1/49") == 49);
    for (const auto* factor : {"20", "0", "1/0", "0/0", "", "a/b", "-1/2", "1/2/3", "1/20000"})
        CHECK_THROWS_WITH(fit::parse_divisor(factor), ContainsSubstring("--fit=1/20"));
}
