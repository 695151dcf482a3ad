#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "checks/check_types.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/scenario/objects.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr auto application = R"(
apiVersion: v1
kind: ConfigMap
metadata: {name: config}
data: {HOST: prod.example.com, OLD: x, collector.yaml: "listen: ${env:POD_ADDRESS}:${port}"}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {URL: cHJvZHVjdGlvbg==, KEPT: a2VwdA==}}
---
apiVersion: batch/v1
kind: Job
metadata: {generateName: migrate-}
spec:
  template:
    spec:
      initContainers: [{name: wait, env: [{name: HOST, value: a}, {name: HOST, value: b}]}]
      containers: [{name: main, args: ["${env:POD_ADDRESS}"]}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: main}, {name: proxy}]}}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: drop, annotations: {helm.sh/hook: post-delete}}}
---
apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/hook: pre-delete}}
items: [{apiVersion: batch/v1, kind: Job, metadata: {name: listed}}]
)";

struct Deployed {
    explicit Deployed(const std::string& more) {
        const TemporaryDirectory folder;
        write_file(folder.path() / "app.yaml", application);
        write_file(folder.path() / "scenario.yaml", R"(name: t
params: {port: 4317}
deploy: app.yaml
load: {users: {http: {url: "http://api/"}, rate: [{hold: 1/s, for: 10s}]}}
checks: [{http_slo: {load: users, p99: 1s}}]
)" + more);
        loaded = read_scenario({folder.path()}, {check_types(), {}});
    }

    json::value at(const std::string& object, const std::string& pointer) const {
        const auto found = std::ranges::find(loaded.manifests, object, kind_and_name);
        return found == loaded.manifests.end() ? nullptr : value_at(yaml::to_json(*found), pointer);
    }

    LoadedScenario loaded;
};

}  // namespace

TEST_CASE("an application's own ${env:NAME} is left alone, whether or not the user has that variable") {
    for (const bool is_set : {false, true}) {
        if (is_set) ::setenv("POD_ADDRESS", "mine", 1);
        const Deployed deployed("");
        CHECK(deployed.at("ConfigMap/config", "/data/collector.yaml") == "listen: ${env:POD_ADDRESS}:4317");
        CHECK(deployed.at("Job/migrate-1", "/spec/template/spec/containers/0/args/0") == "${env:POD_ADDRESS}");
        CHECK_THAT(deployed.loaded.notes.front(), ContainsSubstring("app.yaml:16: ${env:…} is left as it is"));
    }
}

TEST_CASE("patches reach ConfigMaps, Secrets, Jobs and any container") {
    const Deployed deployed(R"(jobs: {migrate-: finishes}
patches:
  - {object: ConfigMap/config, data: {HOST: orders, OLD: null, POOL: 5}}
  - {object: Secret/login, data: {URL: "postgres://orders/app"}}
  - {object: Job/migrate-, in_container: wait, env: {HOST: orders}}
  - {object: CronJob/nightly, in_container: proxy, container: {image: other}, metadata: {labels: {a: b}}}
)");
    CHECK(deployed.at("ConfigMap/config", "/data/HOST") == "orders");
    CHECK(deployed.at("ConfigMap/config", "/data/POOL") == "5");
    CHECK(deployed.at("ConfigMap/config", "/data/OLD").is_null());
    CHECK(deployed.at("Secret/login", "/stringData/URL") == "postgres://orders/app");
    CHECK(deployed.at("Secret/login", "/data") == json::parse(R"({"KEPT": "a2VwdA=="})"));
    CHECK(deployed.at("Job/migrate-1", "/spec/template/spec/initContainers/0/env/1/value") == "orders");
    CHECK(deployed.at("Job/migrate-1", "/spec/template/spec/containers/0/env").is_null());
    CHECK(deployed.at("CronJob/nightly", "/spec/jobTemplate/spec/template/spec/containers/1/image") == "other");
    CHECK(deployed.at("CronJob/nightly", "/metadata/labels/a") == "b");
}

TEST_CASE("a patch or a Job that is not there is refused") {
    CHECK_THROWS_WITH(Deployed("patches: [{object: Job/migrate-, in_container: wiat, env: {A: b}}]"),
                      ContainsSubstring("scenario.yaml:6") && ContainsSubstring("did you mean 'wait'"));
    CHECK_THROWS_WITH(Deployed("patches: [{object: CronJob/nightly, data: {A: b}}]"), ContainsSubstring("has no data"));
    CHECK_THROWS_WITH(Deployed("jobs: {feeder: keeps_running}"), ContainsSubstring("unknown job 'feeder'"));
}

TEST_CASE("a hook for deletion is not deployed, and a patch may still name it") {
    CHECK(Deployed("").at("Job/drop", "").is_null());
    CHECK(Deployed("").at("Job/listed", "").is_null());
    CHECK_THAT(Deployed("").loaded.notes.back(), ContainsSubstring("the Job drop (post-delete)"));
    CHECK_THAT(Deployed("patches: [{object: Job/drop, remove: true}]").loaded.notes.back(), !ContainsSubstring("drop"));
}
