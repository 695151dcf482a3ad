#include "support/process.hpp"
#include "tests/unit/patch/repository.hpp"

using namespace peakproof;
using namespace peakproof::patch;
using namespace peakproof::patch::test;

namespace {

void write_chart(const Repository& repository, const std::string& folder = "chart") {
    repository.write(folder + "/Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0}");
    repository.write(folder + "/values.yaml", R"(replicaCount: 3
retries: 3
db:
  pool: 3  # For each pod.
resources: {}
  # limits:
  #   cpu: 100m
extraEnv:
  - {name: LOG_LEVEL, value: warn}
pdb:
  create: false
  minAvailable: 1
)");
    repository.write(folder + "/templates/api.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: {{ .Values.replicaCount }}
  template:
    metadata:
      annotations:
        checksum/config: {{ .Values.db | toYaml | sha256sum }}
        rollme: {{ randAlphaNum 8 | quote }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.patience | default 30 }}
      containers:
        - name: api
          image: api:3
          env:
            - {name: DATABASE_URL, value: "postgres://db/shop?retries={{ .Values.retries }}&pool_max_conns={{ .Values.db.pool }}"}
            {{- toYaml .Values.extraEnv | nindent 12 }}
          readinessProbe: {tcpSocket: {port: 80}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- with .Values.lifecycleHooks }}
          lifecycle: {{- toYaml . | nindent 12 }}
          {{- end }}
)");
    repository.write(folder + "/templates/pdb.yaml", R"({{- if .Values.pdb.create }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: release-api}
spec:
  {{- toYaml (omit .Values.pdb "create") | nindent 2 }}
  selector: {matchLabels: {app: api}}
{{- end }}
)");
}

void write_base(const Repository& repository) {
    repository.write("base/api.yaml", api_manifest);
    repository.write("base/hpa.yaml", api_autoscaler);
    repository.write("base/kustomization.yaml", "resources: [api.yaml, hpa.yaml]\n");
    repository.scenario("deploy: prod");
}

}  // namespace

TEST_CASE("a chart with no values file of the user's has its own edited, and blocks that it passes through added") {
    using enum Setting;
    Repository repository;
    write_chart(repository);
    repository.scenario("deploy: chart");
    CHECK(repository({value(pool_size, "2"), value(cpu_limit, "500m"), value(pre_stop, "5"), value(grace_period, "45"),
                      field(patch::Part::container, "readinessProbe.periodSeconds", "2")}) == R"(
chart/values.yaml
-  pool: 3  # For each pod.
-resources: {}
+  pool: 2  # For each pod.
+resources:
+  limits:
+    cpu: 500m
+lifecycleHooks:
+  preStop:
+    sleep:
+      seconds: 5
+patience: 45
The chart has no value for readinessProbe.periodSeconds, so its template chart/templates/api.yaml needs the change.
)");
    CHECK(repository.patch.placements[0].at->key == "db.pool");
    CHECK(repository.patch.placements[4].snippet.ends_with("readinessProbe:\n            periodSeconds: 2\n"));
}

TEST_CASE("a chart's value is edited where the user sets it, and else added to the user's file") {
    Repository repository;
    write_chart(repository);
    repository.write("prod.yaml", "retries: 5\n");
    repository.write("rehearsal.yaml", "# Nothing yet.\n");
    repository.scenario("deploy: [{chart: chart, values: [rehearsal.yaml, prod.yaml], set: {replicaCount: 4}}]");
    CHECK(repository({value(Setting::pool_size, "2"), value(Setting::replicas, "6"),
                      NewVariable{deployment(), "", "THREADS", "8"}, budget()}) == R"(
prod.yaml
+db:
+  pool: 2
+extraEnv:
+  - name: LOG_LEVEL
+    value: warn
+  - name: THREADS
+    value: "8"
+pdb:
+  create: true
+  maxUnavailable: 1
+  minAvailable: null
scenario.yaml
-deploy: [{chart: chart, values: [rehearsal.yaml, prod.yaml], set: {replicaCount: 4}}]
+deploy: [{chart: chart, values: [rehearsal.yaml, prod.yaml], set: {replicaCount: 6}}]
)");
}

TEST_CASE("a packed chart gets its value from the scenario, and a subchart from its parent") {
    Repository repository;
    write_chart(repository, "shop/charts/api");
    SECTION("packed") {
        const auto root = repository.folder.path();
        output_of({{"tar", "-czf", root / "api.tgz", "-C", root / "shop/charts", "api"}});
        repository.scenario("deploy: [api.tgz]");
        CHECK(
            repository({value(Setting::pool_size, "2")}).ends_with("+deploy: [{chart: api.tgz, set: {db.pool: 2}}]\n"));
    }
    SECTION("a subchart") {
        repository.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
        repository.scenario("deploy: shop");
        CHECK(repository({value(Setting::replicas, "5")}) == "\nshop/values.yaml\n+api:\n+  replicaCount: 5\n");
    }
}

TEST_CASE("an overlay gains patches, and its base is left alone") {
    using enum Setting;
    Repository repository;
    write_base(repository);
    repository.write("prod/kustomization.yaml", "namePrefix: prod-\nresources:\n- ../base\n");
    CHECK(repository({value(pool_size, "2", "prod-api"), value(replicas, "5", "prod-api"),
                      value(cpu_limit, "1", "prod-api"), value(autoscaler_target, "50", "prod-api"),
                      budget("prod-api")}) == R"(
prod/api-deployment-patch.yaml
+apiVersion: apps/v1
+kind: Deployment
+metadata:
+  name: api
+spec:
+  template:
+    spec:
+      containers:
+      - name: api
+        env:
+        - name: DB_POOL_SIZE
+          value: "2"
+        resources:
+          limits:
+            cpu: 1
+  replicas: 5
prod/api-horizontalpodautoscaler-patch.yaml
+- op: replace
+  path: /spec/metrics/0/external/target/value
+  value: "50"
prod/api-poddisruptionbudget.yaml
+apiVersion: policy/v1
+kind: PodDisruptionBudget
+metadata:
+  name: api
+spec:
+  maxUnavailable: 1
+  selector:
+    matchLabels:
+      app: api
prod/kustomization.yaml
+- api-poddisruptionbudget.yaml
+patches:
+- path: api-deployment-patch.yaml
+- path: api-horizontalpodautoscaler-patch.yaml
+  target:
+    kind: HorizontalPodAutoscaler
+    name: api
)");
}

TEST_CASE("what an overlay sets is edited there") {
    using enum Setting;
    Repository repository;
    write_base(repository);
    repository.write("prod/kustomization.yaml", R"(resources: [../base]
replicas:
  - name: api
    count: 7
configMapGenerator:
  - name: api
    literals:
      - RETRIES=7
      - DB_MAX_OVERFLOW=7
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        template:
          spec:
            containers:
              - name: api
                envFrom: [{configMapRef: {name: api}}]
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 7}
)");
    CHECK(repository({value(pool_overflow, "1"), value(replicas, "5"), value(max_replicas, "12"),
                      field(patch::Part::container, "readinessProbe", "")}) == R"(
prod/kustomization.yaml
-    count: 7
+    count: 5
-      - DB_MAX_OVERFLOW=7
+      - DB_MAX_OVERFLOW=1
+                readinessProbe: null
-      - {op: replace, path: /spec/maxReplicas, value: 7}
+      - {op: replace, path: /spec/maxReplicas, value: 12}
)");
}

TEST_CASE("a literal of a base's generator is merged over") {
    Repository repository;
    write_base(repository);
    repository.write("base/kustomization.yaml", R"(resources: [api.yaml]
configMapGenerator: [{name: api, literals: [DB_MAX_OVERFLOW=7]}]
patches:
  - target: {kind: Deployment}
    patch: '- {op: add, path: /spec/template/spec/containers/0/envFrom, value: [{configMapRef: {name: api}}]}'
)");
    repository.write("prod/kustomization.yaml", "resources:\n  - ../base\n");
    CHECK(repository({value(Setting::pool_overflow, "1"), value(Setting::replicas, "5")}) == R"(
prod/kustomization.yaml
+configMapGenerator:
+  - name: api
+    behavior: merge
+    literals:
+      - DB_MAX_OVERFLOW=1
+replicas:
+  - name: api
+    count: 5
)");
}

TEST_CASE("an overlay takes away an object of its base") {
    Repository repository;
    write_base(repository);
    repository.write("prod/kustomization.yaml", "resources: [../base]\n");
    CHECK(repository({DropObject{{"HorizontalPodAutoscaler", "", "api"}}}).contains("+  name: api\n+$patch: delete\n"));
}

TEST_CASE("a chart's value that two workloads share is declined, and one of the workload's own is preferred") {
    Repository repository;
    repository.write("chart/Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0}");
    repository.write("chart/values.yaml", "replicas: 2\nmemory: 64\nworker: {}\n");
    const auto manifest = [](const char* name, const char* replicas) {
        return fmt::format(R"(apiVersion: apps/v1
kind: Deployment
metadata: {{name: {}}}
spec:
  replicas: {{{{ {} }}}}
  template:
    spec:
      containers:
        - name: app
          resources:
            limits:
              memory: {{{{ .Values.memory }}}}Mi
)",
                           name, replicas);
    };
    repository.write("chart/templates/api.yaml", manifest("api", ".Values.replicas"));
    repository.write("chart/templates/worker.yaml",
                     manifest("worker", ".Values.worker.replicas | default .Values.replicas"));
    repository.scenario("deploy: chart");
    const auto memory = [](const char* workload) { return value(Setting::memory_limit, "96Mi", workload); };
    CHECK(repository({value(Setting::replicas, "4", "worker")}) ==
          "\nchart/values.yaml\n-worker: {}\n+worker:\n+  replicas: 4\n");
    CHECK(repository({memory("api")}).ends_with("resources.limits.memory of Deployment/worker.\n"));
    CHECK(repository({memory("api"), memory("worker")}) == "\nchart/values.yaml\n-memory: 64\n+memory: 96\n");
}

TEST_CASE("an overlay's patch does not take in a host that is only the rehearsal's") {
    Repository repository;
    write_base(repository);
    std::string manifest = api_manifest;
    const std::string_view address = "db/shop";
    repository.write("base/api.yaml",
                     manifest.replace(manifest.find(address), address.size(), "db-prod/shop?pool_max_conns=9"));
    repository.write("prod/kustomization.yaml", "resources: [../base]\n");
    CHECK(repository({value(Setting::pool_size, "4")}).contains("postgres://db-prod/shop?pool_max_conns=4"));
    repository.scenario("deploy: prod\npatches: [{object: Deployment/api, replace: {db-prod: db}}]");
    repository({value(Setting::pool_size, "4")});
    CHECK(repository.patch.files.empty());
}

TEST_CASE("all parts of one change go to an overlay's patch, and none to a base inside its folder") {
    Repository repository;
    repository.scenario("deploy: prod");
    repository.write("prod/base/api.yaml", api_manifest);
    repository.write("prod/kustomization.yaml", "patches: [{path: probe.yaml}]\nresources: [base/api.yaml]\n");
    repository.write("prod/probe.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  template:
    spec:
      containers:
        - name: api
          readinessProbe:
            httpGet: {path: /deep}
)");
    CHECK(repository({field(patch::Part::container, "readinessProbe", "{tcpSocket: {port: 80}}")}) == R"(
prod/probe.yaml
-            httpGet: {path: /deep}
+            httpGet: null
+            tcpSocket:
+              port: 80
)");
}

TEST_CASE("a chart's default goes to no file of secrets, and a value is edited in the document that has it") {
    Repository repository;
    write_chart(repository);
    repository.write("prod.yaml", "retries: 5\n---\nreplicaCount: 4\n");
    repository.write("secrets.yaml", "db: {password: hunter2}\n");
    repository.scenario("deploy: [{chart: chart, values: [prod.yaml, secrets.yaml]}]");
    CHECK(repository({value(Setting::pool_size, "2"), value(Setting::replicas, "6")}) ==
          "\nprod.yaml\n+db:\n+  pool: 2\n-replicaCount: 4\n+replicaCount: 6\n");
}

TEST_CASE("a file that is deployed twice, through a link, is not edited") {
    Repository repository;
    write_chart(repository);
    repository.write("prod.yaml", "replicaCount: 4\n");
    fs::create_symlink("prod.yaml", repository.folder.path() / "rehearsal.yaml");
    repository.scenario("deploy: [{chart: chart, values: [prod.yaml, rehearsal.yaml]}]");
    CHECK(repository({value(Setting::replicas, "6")}).contains("are one file, through a link"));
}

TEST_CASE("an overlay's suffix does not make one object of its base pass for another") {
    Repository repository;
    write_base(repository);
    repository.write("base/hpa.yaml",
                     "{apiVersion: apps/v1, kind: Deployment, metadata: {name: api-eu}, spec: {template: {spec: "
                     "{containers: [{name: api}]}}}}");
    repository.write("prod/kustomization.yaml", "resources: [../base]\nnameSuffix: -eu\n");
    const auto edits = repository({value(Setting::replicas, "6", "api-eu")});
    INFO(edits);
    CHECK(edits.contains("- name: api\n"));
}
