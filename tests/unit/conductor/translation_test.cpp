#include "harness/scenario/translation.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"
#include "kind-cluster/metrics/scaler.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string application = R"(
apiVersion: nais.io/v1alpha1
kind: Application
metadata: {name: api}
spec:
  image: api:1
  readiness: {path: /ready}
  env: [{name: DB, valueFrom: {secretKeyRef: {name: db, key: url}}}]
)";

std::string with_trigger(const std::string& trigger) {
    return application + R"(  replicas: {min: 1, max: 1}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {url: "postgres://app:MARKED@db/app"}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec: {scaleTargetRef: {name: api}, triggers: [)" +
           trigger + "]}";
}

struct Translated {
    explicit Translated(const std::string& manifests, const std::string& more = "", bool served = false,
                        bool on_lab = true) {
        const TemporaryDirectory folder;
        write_file(folder.path() / "app.yaml", manifests);
        write_file(folder.path() / "scenario.yaml", R"(name: t
deploy: app.yaml
load: {users: {http: {url: "http://api/"}, rate: [{hold: 1/s, for: 10s}]}}
checks: [{no_restarts: {workloads: api}}]
)" + more);
        loaded = read_scenario({folder.path()}, {check_types(), fault_types()});
        translate_manifests(loaded, [&](const std::string&) { return served; }, on_lab);
    }

    json::value at(const std::string& kind, const std::string& pointer) const {
        json::value found;
        for (const auto& object : loaded.manifests) {
            if (object["kind"].text == kind) found = value_at(yaml::to_json(object), pointer);
        }
        return found;
    }

    metrics::Scaler scaler() const {
        return from_json<metrics::Scaler>(json::parse(at("Secret", "/stringData/scaler.json").as_string()));
    }

    LoadedScenario loaded;
};

}  // namespace

TEST_CASE("a nais Application gets nais's defaults, unless the cluster knows it") {
    const Translated plain(application);
    CHECK(plain.at("Deployment", "/spec/strategy/rollingUpdate/maxUnavailable") == 0);
    CHECK(plain.at("Deployment", "/spec/template/spec/containers/0/lifecycle/preStop/sleep/seconds") == 5);
    CHECK(plain.at("Deployment", "/spec/template/spec/containers/0/readinessProbe/httpGet/port") == 8080);
    CHECK(plain.at("Deployment", "/spec/template/spec/containers/0/livenessProbe").is_null());
    CHECK(plain.at("Service", "/spec/ports/0/port") == 80);
    CHECK(plain.at("HorizontalPodAutoscaler", "/spec/maxReplicas") == 4);
    CHECK(plain.at("HorizontalPodAutoscaler", "/spec/metrics/0/resource/target/averageUtilization") == 50);
    CHECK(plain.loaded.translations == std::vector<std::string>{"the Application api translated to plain objects"});

    const Translated on_lag(application +
                            "  replicas: {scalingStrategy: {kafka: {topic: t, consumerGroup: g, threshold: 9}}}");
    CHECK(on_lag.at("HorizontalPodAutoscaler", "/spec/metrics").as_array().size() == 1);
    CHECK(on_lag.at("HorizontalPodAutoscaler", "/spec/metrics/0/external/target/averageValue") == 9);
    CHECK(Translated(application, "", true).at("Application", "/spec/image") == "api:1");
}

TEST_CASE("a ScaledObject becomes an HPA, and its password stays in a Secret") {
    const Translated keda(with_trigger(R"({type: memory, metricType: AverageValue, metadata: {value: 50Mi}},
        {type: postgresql, metadata: {connectionFromEnv: DB, query: q, targetQueryValue: "2.5"}})"));
    CHECK(keda.at("HorizontalPodAutoscaler", "/metadata/name") == "keda-hpa-api");
    CHECK(keda.at("HorizontalPodAutoscaler", "/spec/minReplicas") == 1);
    CHECK(keda.at("HorizontalPodAutoscaler", "/spec/metrics/0/resource/target/averageValue") == "50Mi");
    CHECK(keda.at("HorizontalPodAutoscaler", "/spec/metrics/1/external/target/averageValue") == "2500m");
    CHECK_FALSE(json::serialize(keda.at("HorizontalPodAutoscaler", "")).contains("MARKED"));
    CHECK(keda.loaded.trigger_hosts == std::set<std::string>{"db"});
    CHECK(keda.scaler().triggers.at(0).gauge->url == "postgres://app:MARKED@db/app");
    CHECK((keda.scaler().rests_at_zero && keda.scaler().cooldown == 5min && keda.scaler().polling_interval == 30s));
}

TEST_CASE("a redis trigger reads the database that it names") {
    const auto url_with = [](const std::string& index) {
        const Translated keda(with_trigger(
            "{type: redis, metadata: {address: 'cache:6379', listName: jobs, databaseIndex: '" + index + "'}}"));
        return keda.scaler().triggers.at(0).gauge->url;
    };
    CHECK(url_with("1") == "redis://cache:6379/1");
    CHECK_THROWS_WITH(url_with("one"), ContainsSubstring("a Redis database is a number"));
}

TEST_CASE("a translation reads nais and a container's variables as the audit does") {
    const Translated fixed(application + "  replicas: {min: 3, max: 0}\n  liveness: {path: alive}");
    CHECK(fixed.at("Deployment", "/spec/replicas") == 3);
    CHECK(fixed.at("HorizontalPodAutoscaler", "").is_null());
    CHECK(fixed.at("Deployment", "/spec/template/spec/containers/0/livenessProbe/httpGet/path") == "/alive");

    auto manifests =
        with_trigger(R"({type: postgresql, metadata: {connectionFromEnv: URL, query: q, targetQueryValue: "1"}})");
    boost::replace_first(manifests, "key: url}}}", "key: url}}}, {name: URL, value: '$(DB)?application_name=$$(DB)'}");
    CHECK(Translated(manifests).scaler().triggers.at(0).gauge->url ==
          "postgres://app:MARKED@db/app?application_name=$(DB)");
}

TEST_CASE("a paused ScaledObject does not become a live HPA") {
    const auto paused =
        boost::replace_last_copy(with_trigger(R"({type: cpu, metadata: {value: "50"}})"), "metadata: {name: api",
                                 R"(metadata: {annotations: {autoscaling.keda.sh/paused-replicas: "2"}, name: api)");
    CHECK_THROWS_WITH(Translated(paused), ContainsSubstring("paused-replicas pauses it"));
}

TEST_CASE("a cloud trigger needs a stand-in, and says so") {
    const auto manifests = with_trigger(R"({type: aws-sqs-queue, metadata: {queueLength: "20"}})");
    CHECK_THROWS_WITH(Translated(manifests),
                      ContainsSubstring("app.yaml:13: the ScaledObject api") && ContainsSubstring("stand_ins"));
    const std::string stand_in =
        "redis: {queue: {throwaway: {}}}\nstand_ins: {aws-sqs-queue: {redis_list: jobs, redis: queue}}";
    const Translated lab(manifests, stand_in);
    CHECK(lab.scaler().triggers.at(0).target == 20);
    CHECK(lab.loaded.translations.back() == "jobs stands in for the aws-sqs-queue trigger, with a target of 20");
    CHECK_THROWS_WITH(Translated(manifests, stand_in, false, false), ContainsSubstring("needs KEDA"));
}

TEST_CASE("patches merge by name, remove by null, and keep secrets out of the history") {
    const std::string deployment = R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec: {template: {spec: {containers: [{name: api, args: [a], lifecycle: {x: 1}, env: [{name: A, value: a}, {name: B, value: b}]}]}}})";
    const Translated patched(deployment, R"(patches:
  - {object: Deployment/api, env: {B: 2}, spec: {replicas: 3}, container: {args: [b], lifecycle: null}}
  - {object: Deployment/api, pod: {containers: [{name: side, env: [{name: PASSWORD, value: MARKED}]}]}}
  - {object: Deployment/api, when: false, remove: true}
)");
    CHECK(patched.at("Deployment", "/spec/replicas") == 3);
    CHECK(patched.at("Deployment", "/spec/template/spec/containers/0") ==
          json::parse(
              R"({"name": "api", "args": ["b"], "env": [{"name": "A", "value": "a"}, {"name": "B", "value": "2"}]})"));
    CHECK(patched.at("Deployment", "/spec/template/spec/containers/1/env/0/value") == "MARKED");
    CHECK_FALSE(json::serialize(to_json(patched.loaded.stored)).contains("MARKED"));
    CHECK_THROWS_WITH(Translated(deployment, "patches: [{object: Deployment/apy}]"),
                      ContainsSubstring(":5: patches: 'Deployment/apy' is not deployed; did you mean"));
}

TEST_CASE("every bundled scenario reads, and its broken variant differs only in the system under test") {
    int rows = 0;
    for (const auto& folder : fs::directory_iterator(PEAKPROOF_SOURCE_DIR "/scenarios")) {
        if (!fs::exists(folder.path() / "scenario.yaml") || folder.path().filename() == "month-end") continue;
        INFO(folder.path());
        auto healthy = read_scenario({folder.path()}, {check_types(), fault_types()});
        const auto broken = read_scenario({folder.path(), "broken"}, {check_types(), fault_types()});
        for (const auto* part : {"/load", "/checks"})
            CHECK(value_at(healthy.stored.resolved, part) == value_at(broken.stored.resolved, part));
        CHECK_FALSE(json::serialize(value_at(healthy.stored.source, "/faults")).contains("${flawed}"));
        translate_manifests(healthy, [](const std::string&) { return false; }, true);
        ++rows;
    }
    CHECK(rows == 39);
}
