#include "tests/unit/patch/repository.hpp"

using namespace peakproof;
using namespace peakproof::patch;
using namespace peakproof::patch::test;

namespace {

Change pool(const std::string& to, const std::string& workload = "api") {
    return value(Setting::pool_size, to, workload);
}

/// `container` is further keys, in flow style.
std::string workload_with(const std::string& container, const std::string& name = "api", const std::string& pod = "") {
    return fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}}}
spec:
  template:
    spec:
      {2}
      containers:
      - {{name: {0}, image: {0}, {1}}}
)",
                       name, container, pod);
}

}  // namespace

TEST_CASE("plain manifests keep their comments, quotes and style") {
    using enum Setting;
    Repository repository;
    repository.write("k8s/api.yaml", std::string(api_manifest) + "---\n" + api_autoscaler);
    repository.scenario("deploy: k8s");
    CHECK(
        repository({value(pre_stop, "5"), pool("2"), value(processes, "2"), value(replicas, "4"),
                    value(memory_request, "64Mi"), value(cpu_limit, "1"), value(autoscaler_target_type, "AverageValue"),
                    value(autoscaler_target, "50"), value(scale_down_window, "60")}) == R"(
k8s/api.yaml
-  replicas: 3  # For the peak.
+  replicas: 4  # For the peak.
-          command: [gunicorn, -w3]
+          command: [gunicorn, -w2]
-              value: '3'
+              value: '2'
-            requests: {cpu: 200m}
+            requests: {cpu: 200m, memory: 64Mi}
+            limits:
+              cpu: 1
+          lifecycle:
+            preStop:
+              sleep:
+                seconds: 5
-          type: Value
-          value: "3"
+          type: AverageValue
+          averageValue: "50"
+  behavior:
+    scaleDown:
+      stabilizationWindowSeconds: 60
)");
    CHECK(repository.patch.placements[1].at->key == "DB_POOL_SIZE");
    CHECK(repository.patch.placements[1].at->line == 22);
    CHECK(repository.patch.placements[6].at->line == 41);

    CHECK(
        repository(
            {field(patch::Part::container, "readinessProbe", ""), DropObject{{"HorizontalPodAutoscaler", "", "api"}}})
            .starts_with(
                "\nk8s/api.yaml\n-          readinessProbe:\n-            httpGet: {path: /ready, port: 80}\n----\n"));
    CHECK(repository({budget()})
              .starts_with("\nk8s/api.yaml\n+---\n+apiVersion: policy/v1\n+kind: PodDisruptionBudget\n"));
    CHECK(repository({pool("3"), value(replicas, "2", "web")}) ==
          "\nThe manifests say so already.\nweb is in none of the manifests.\n");
}

TEST_CASE("a pool is found in a URL, a flag or a mounted file, and a library's default gets its variable") {
    Repository repository;
    repository.scenario("deploy: api.yaml");
    SECTION("a URL") {
        repository.write(
            "api.yaml",
            workload_with(R"(env: [{name: DATABASE_URL, value: "postgres://db5/shop?retries=5&pool_max_conns=5"}])"));
        CHECK(repository({pool("2")}).ends_with("db5/shop?retries=5&pool_max_conns=2\"}]}\n"));
    }
    SECTION("a flag") {
        repository.write("api.yaml",
                         workload_with("args: [--retries=5, --db-pool-size=5, --db-url=postgres://db/shop]"));
        CHECK(repository({pool("2")}).contains("[--retries=5, --db-pool-size=2,"));
    }
    SECTION("a mounted file") {
        repository.write("api.yaml", workload_with("volumeMounts: [{name: config, mountPath: /config}]", "api",
                                                   "volumes: [{name: config, configMap: {name: api}}]") +
                                         R"(---
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
data:
  application.properties: |
    retries=20
    spring.datasource.url=jdbc:postgresql://db/shop
    spring.datasource.hikari.maximum-pool-size=20
)");
        CHECK(repository({pool("8")}).ends_with("=20\n+    spring.datasource.hikari.maximum-pool-size=8\n"));
    }
    SECTION("a default") {
        repository.write("api.yaml",
                         workload_with(R"(env: [{name: SPRING_DATASOURCE_URL, value: "jdbc:postgresql://db/shop"}])"));
        CHECK(
            repository({pool("4")}).ends_with("}, {name: SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE, value: \"4\"}]}\n"));
    }
}

TEST_CASE("a sleep that is a command stays one, and another hook is not written over") {
    Repository repository;
    repository.scenario("deploy: api.yaml");
    repository.write("api.yaml",
                     workload_with(R"(lifecycle: {preStop: {exec: {command: [sh, -c, "drain -t 2; sleep 2"]}}})") +
                         workload_with("lifecycle: {preStop: {exec: {command: [drain]}}}", "web"));
    CHECK(repository({value(Setting::pre_stop, "10"), value(Setting::pre_stop, "10", "web")})
              .ends_with("\"drain -t 2; sleep 10\"]}}}}\nweb has a preStop hook that is no sleep, and a container has "
                         "only one.\n"));
}

TEST_CASE("a ConfigMap or an anchor that others share is edited only if the changes name them all") {
    Repository repository;
    repository.scenario("deploy: api.yaml");
    SECTION("a ConfigMap") {
        const auto* source = "envFrom: [{configMapRef: {name: shop}}]";
        repository.write("api.yaml", workload_with(source) + workload_with(source, "worker") + R"(---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  DATABASE_URL: postgres://db/shop
  DB_POOL_SIZE: "9"
)");
        CHECK(repository({pool("4")}) == "\nThe setting is shared with worker, which would change too.\n");
        CHECK(repository.patch.placements[0].snippet.contains("DB_POOL_SIZE: \"4\""));
        CHECK(repository({pool("4"), pool("4", "worker")}) ==
              "\napi.yaml\n-  DB_POOL_SIZE: \"9\"\n+  DB_POOL_SIZE: \"4\"\n");
    }
    SECTION("an anchor") {
        repository.write("api.yaml", R"(apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec: &usual
    replicas: 2
    template: {spec: {containers: [{name: app, image: app}]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: worker}
  spec:
    <<: *usual
)");
        const auto replicas = [](const char* workload) { return value(Setting::replicas, "4", workload); };
        CHECK(repository({replicas("worker")}) ==
              "\nAn edit to replicas in api.yaml would also change spec.replicas of Deployment/api.\n");
        CHECK(repository({replicas("worker"), replicas("api")}) == "\napi.yaml\n-    replicas: 2\n+    replicas: 4\n");
    }
}

TEST_CASE("JSON stays JSON") {
    Repository repository;
    repository.scenario("deploy: k8s");
    repository.write("k8s/api.json", pretty(yaml::to_json(yaml::parse(api_manifest, "api").at(0))));
    repository({pool("2"), value(Setting::pre_stop, "5"), field(patch::Part::container, "resources", ""), budget()});
    REQUIRE(repository.patch.files.size() == 2);
    CHECK(text_at(json::parse(repository.patch.files[0].after), "/kind") == "PodDisruptionBudget");
    const auto container = value_at(json::parse(repository.patch.files[1].after), "/spec/template/spec/containers/0");
    CHECK(integer_at(container, "/lifecycle/preStop/sleep/seconds") == 5);
    CHECK(text_at(container, "/env/1/value") == "2");
    CHECK_FALSE(container.as_object().contains("resources"));
}

TEST_CASE("a nais Application is edited in its own spelling") {
    using enum Setting;
    Repository repository;
    repository.scenario("deploy: nais.yaml");
    repository.write("nais.yaml", R"(apiVersion: nais.io/v1alpha1
kind: Application
metadata: {name: api}
spec:
  image: api:3
  replicas: {min: 2, max: 4}
  readiness:
    path: /ready
)");
    CHECK(repository(
              {value(max_replicas, "8"), value(autoscaler_target, "40"), value(memory_limit, "1Gi"),
               value(pre_stop, "10"), field(patch::Part::container, "readinessProbe.initialDelaySeconds", "7"),
               field(patch::Part::container, "startupProbe", "{httpGet: {path: /up, port: http}, timeoutSeconds: 2}"),
               value(max_surge, "1"), value(scale_down_window, "60")}) == R"(
nais.yaml
-  replicas: {min: 2, max: 4}
+  replicas: {min: 2, max: 8, scalingStrategy: {cpu: {thresholdPercentage: 40}}}
+    initialDelay: 7
+  resources:
+    limits:
+      memory: 1Gi
+  preStopHook:
+    exec:
+      command:
+        - sleep
+        - "10"
+  startup:
+    path: /up
+    timeout: 2
+  strategy:
+    rollingUpdate:
+      maxSurge: 1
A nais Application has no setting for behavior.scaleDown.stabilizationWindowSeconds.
)");
}

TEST_CASE("a ScaledObject is edited in its own spelling") {
    using enum Setting;
    Repository repository;
    repository.scenario("deploy: api.yaml");
    repository.write("api.yaml", std::string(api_manifest) + R"(---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec:
  scaleTargetRef: {name: api}
  idleReplicaCount: 0
  minReplicaCount: 1
  triggers:
    - type: kafka
      metadata: {topic: orders}
)");
    CHECK(repository({value(min_replicas, "2"), value(autoscaler_target, "50"), value(scale_down_window, "60")}) == R"(
api.yaml
-  idleReplicaCount: 0
-  minReplicaCount: 1
+  minReplicaCount: 2
-      metadata: {topic: orders}
+      metadata: {topic: orders, lagThreshold: "50"}
+  advanced:
+    horizontalPodAutoscalerConfig:
+      behavior:
+        scaleDown:
+          stabilizationWindowSeconds: 60
)");
}

TEST_CASE("a Redis of the manifests is given its settings as flags") {
    Repository repository;
    repository.scenario("deploy: redis.yaml\nredis: {cache: {url: 'redis://redis'}}");
    repository.write("redis.yaml", workload_with("args: [redis-server, --maxmemory, 8mb]", "redis"));
    const auto cache = ObjectRef::redis("cache");
    CHECK(repository({NewValue{cache, "", Setting::maxmemory, "", "16mb"},
                      NewValue{cache, "", Setting::maxmemory_policy, "", "noeviction"}})
              .ends_with("[redis-server, --maxmemory, 16mb, --maxmemory-policy, noeviction]}\n"));
}

TEST_CASE("no secret reaches a patch or a snippet") {
    Repository repository;
    repository.scenario("deploy: api.yaml");
    SECTION("beside the line") {
        repository.write("api.yaml", workload_with(R"(env: [
          {name: DATABASE_URL, value: "postgres://shop:hunter2@db/shop"},
          {name: DB_POOL_SIZE, value: "9"},
          {name: LOG_LEVEL, value: warn},
          {name: API_TOKEN, value: hunter2}])"));
        CHECK(repository({pool("4")}).ends_with("\"4\"},\n"));
        CHECK_FALSE(unified_diff(repository.patch.files, repository.folder.path()).contains("hunter2"));
    }
    SECTION("on the line") {
        repository.write(
            "api.yaml",
            workload_with(R"(env: [{name: DATABASE_URL, value: "postgres://shop:hunter2@db/shop?pool_max_conns=9"}])"));
        CHECK(repository({pool("4")}) ==
              "\nThe line of DATABASE_URL in api.yaml holds a secret, which a patch would show.\n");
        CHECK(
            repository.patch.placements[0].snippet.ends_with("DATABASE_URL.value of Deployment/api, change 9 to 4.\n"));
    }
}

TEST_CASE("a snippet leaves out a probe's secret header") {
    Repository repository;
    repository.scenario("deploy: api.yaml");
    repository.write("api.yaml", api_manifest);
    repository({field(patch::Part::container, "startupProbe",
                      "{httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hunter}]}}")});
    const auto& snippet = repository.patch.placements[0].snippet;
    CHECK(snippet.contains("Authorization"));
    CHECK_FALSE(snippet.contains("hunter"));
}
