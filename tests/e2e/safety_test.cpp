#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/waiting.hpp"
#include "tests/e2e/running_shop.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string throttled_load = R"(
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 40/s, until: faults_done}]}}
faults: [{throttle: {service: model-gateway, rate: 1/s}, for: 5m}]
checks: [{http_slo: {load: models, p99: 4s, shed: 100%}}]
)";

std::string output_of_run(const std::string& scenario, const Words& flags, int exit_code) {
    Rehearsal run(RunningShop::shared().run_of(scenario, flags));
    run.expect_exit(exit_code);
    return run.output();
}

}  // namespace

TEST_CASE("a refused run and a dry run change nothing", "[attached]") {
    const auto& shop = RunningShop::shared();
    const auto before = shop.settled_snapshot();
    CHECK_THAT(
        output_of_run(throttled_load, {"--dry-run"}, 0),
        ContainsSubstring("point the Service model-gateway at peakproof's gateway") && ContainsSubstring("create Job"));
    CHECK_THAT(output_of_run(throttled_load, {"--set", "load.models.http.url=http://api.other/"}, 3),
               ContainsSubstring("allow_hosts"));
    CHECK_THAT(output_of_run(throttled_load, {"--set", "faults.throttle.service=model-gatway"}, 3),
               ContainsSubstring("did you mean 'model-gateway'?"));
    {
        shop.kubectl({"label", "namespace", "shop", "peakproof.dev/rehearsals-"});
        const boost::scope::scope_exit opt_in(
            [&] { shop.kubectl({"label", "namespace", "shop", "peakproof.dev/rehearsals=allowed"}); });
        CHECK_THAT(output_of_run(throttled_load, {}, 3), ContainsSubstring("has not opted in"));
    }
    CHECK(shop.snapshot() == before);
}

TEST_CASE("the guard rail stops a run by default, and peakproof's pods are restricted", "[attached]") {
    const auto& shop = RunningShop::shared();
    const auto before = shop.settled_snapshot();
    shop.kubectl({"label", "namespace", "shop", "pod-security.kubernetes.io/enforce=restricted"});
    const boost::scope::scope_exit relax(
        [&] { shop.kubectl({"label", "namespace", "shop", "pod-security.kubernetes.io/enforce-"}); });
    CHECK_THAT(output_of_run(throttled_load, {}, 2), ContainsSubstring("abort_when"));
    shop.await_snapshot(before);
}

TEST_CASE("a wrong password ends the run with the server's reason, and is not shown", "[attached][slow]") {
    Rehearsal run(RunningShop::shared().run_of(
        throttled_load, {"--set", "databases.orders.url=postgres://monitor:MARKED@postgres/shop"}));
    run.expect_exit(4);
    for (const auto& text : {run.output(), read_file(run.folder() / "report.md")})
        CHECK_THAT(text, ContainsSubstring("password authentication failed"));
    CHECK_THAT(run.everything(), !ContainsSubstring("MARKED"));
}

TEST_CASE("max_connections is shrunk through a restart, and put back", "[attached][slow]") {
    const auto before = RunningShop::shared().settled_snapshot();
    Rehearsal run(RunningShop::shared().run_of(R"(
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 20/s, until: faults_done}]}}
faults: [{shrink_connections: {database: orders, to: 300, form: restart}, for: 3s}]
checks: [{http_slo: {load: models, p99: 4s}}]
)"));
    run.expect_exit(0);
    CHECK(std::ranges::contains(run.history().all<DatabaseLimits>(), 300, &DatabaseLimits::max_connections));
    RunningShop::shared().await_snapshot(before);
}

TEST_CASE("the gateway fronts an outside host, once that is allowed", "[attached][slow]") {
    auto& shop = RunningShop::shared();
    const std::string host = "model-gateway.shop.svc.cluster.local";
    shop.kubectl({"create", "service", "externalname", "outside", "--external-name", host, "--tcp", "80:80"});
    const auto before = shop.settled_snapshot();
    const std::string scenario = R"(
abort_when: {errors: 100%}
load: {models: {http: {url: "http://outside/suggest"}, rate: [{hold: 40/s, until: faults_done}]}}
faults: [{throttle: {service: outside, rate: 10/s}, at: 2s, for: 3s}]
checks: [{http_slo: {load: models, p99: 4s, shed: 90%, window: 5s}}]
)";
    CHECK_THAT(output_of_run(scenario, {}, 3), ContainsSubstring(host + " is outside"));
    Rehearsal run(shop.run_of(scenario + "allow_hosts: " + host));
    run.expect_exit(0);
    CHECK_THAT(run.history().all<FaultEvent>().at(1).detail, ContainsSubstring("1 of 1 client pod"));
    shop.await_snapshot(before);
}

TEST_CASE("a Service whose endpoints are made by hand must be allowed by name", "[attached]") {
    const auto& shop = RunningShop::shared();
    shop.api().create("/api/v1/namespaces/shop/services",
                      json::parse(R"({"metadata": {"name": "by-hand"}, "spec": {"ports": [{"port": 80}]}})"));
    CHECK_THAT(output_of_run(throttled_load, {"--set", "load.models.http.url=http://by-hand/"}, 3),
               ContainsSubstring("allow_hosts"));
    shop.kubectl({"delete", "service", "by-hand"});
}

TEST_CASE("a run from a pod uses its service account", "[attached][slow]") {
    const auto& shop = RunningShop::shared();
    const auto before = shop.settled_snapshot();
    shop.kubectl({"create", "configmap", "rehearsal", R"(--from-literal=scenario.yaml=
name: from-a-pod
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 20/s, for: 3s}]}}
checks: [{http_slo: {load: models, p99: 4s, window: 3s}}])"});
    auto pod = json::parse(R"({"metadata": {"name": "rehearsal"}, "spec": {
        "serviceAccountName": "sre", "restartPolicy": "Never",
        "volumes": [{"name": "scenario", "configMap": {"name": "rehearsal"}}],
        "containers": [{"name": "cli", "volumeMounts": [{"name": "scenario", "mountPath": "/scenario"}]}]}})");
    pod.set_at_pointer("/spec/containers/0/image", shop.own_image());
    pod.set_at_pointer("/spec/containers/0/args", to_json(Words{"run", "/scenario", "--context", "in-cluster",
                                                                "--image", shop.own_image(), "--out", "/tmp/run"}));
    shop.api().create("/api/v1/namespaces/shop/pods", pod);
    const auto ending = [&] {
        return value_at(shop.api().get("/api/v1/namespaces/shop/pods/rehearsal"),
                        "/status/containerStatuses/0/state/terminated/exitCode");
    };
    wait_for([&] { return !ending().is_null(); }, 3min, interruption(), 500ms);
    INFO(shop.kubectl({"logs", "rehearsal"}));
    CHECK(ending() == 0);
    shop.kubectl({"delete", "pod,configmap", "rehearsal"});
    shop.await_snapshot(before);
}

TEST_CASE("scenarios that deploy the same objects follow each other, and give one verdict", "[attached][slow]") {
    auto& shop = RunningShop::shared();
    const auto before = shop.settled_snapshot();
    const std::string scenario = R"(
redis: {scratch: {throwaway: {}}}
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 20/s, for: 2s}]}}
checks: [{http_slo: {load: models, window: 2s, p99: )";
    shop.kubectl({"create", "rolebinding", "deployer", "--clusterrole", "edit", "--serviceaccount", "shop:sre"});
    Rehearsal run(
        shop.run_of(scenario + "4s}}]", {shop.run_of(scenario + "4s}}, {redis_memory: {redis: scratch}}]").front()}));
    run.expect_exit(2);
    CHECK(text_at(run.check("http_slo"), "/status") == "pass");
    CHECK(text_at(run.check("redis_memory"), "/cause") == "redis_unused");
    CHECK_THAT(read_file(run.folder() / "junit.xml"), ContainsSubstring("redis_memory"));
    shop.kubectl({"delete", "rolebinding", "deployer"});
    shop.await_snapshot(before);
}
