// Charts, through the real Helm.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kind-cluster/tools.hpp"
#include "manifests/manifest_files.hpp"
#include "support/process.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr auto api_template = R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}-api, namespace: {{ .Values.namespace | default .Release.Namespace }}}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
      - name: api
        image: api:1
        resources: {requests: {cpu: 100m}}
        readinessProbe: {httpGet: {path: /ready, port: 8080}}
        env:
        - {name: DATABASE_URL, value: "postgres://app@db.{{ .Release.Namespace }}.svc.cluster.local/app"}
        - {name: DB_POOL_SIZE, value: "20"}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}]}
{{- if and .Values.keda (.Capabilities.APIVersions.Has "keda.sh/v1alpha1") }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec:
  scaleTargetRef: {name: {{ .Release.Name }}-api}
  maxReplicaCount: 40
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: "60"}}]
{{- end }}
)";

constexpr auto facts_template = R"(apiVersion: v1
kind: ConfigMap
metadata: {name: facts-{{ .Release.Namespace }}}
data:
  twice: first
  twice: last
  version: {{ .Capabilities.KubeVersion.Version | quote }}
  kind: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
  extra: {{ .Capabilities.APIVersions.Has "example.com/v1" | quote }}
  text: {{ .Values.text | quote }}
  block: |
    line
)";

constexpr auto drop_template = R"(apiVersion: batch/v1
kind: Job
metadata: {name: drop-database, annotations: {helm.sh/hook: post-delete}}
spec: {template: {spec: {containers: [{name: drop, image: "postgres:18", env: [{name: DATABASE_URL, value: "postgres://db/app"}]}]}}}
)";

/// A chart, on a machine whose current context is production's.
struct Chart {
    Chart() {
        write("chart/Chart.yaml", "{apiVersion: v2, name: other-name, version: 1.0.0}");
        write("chart/templates/api.yaml", api_template);
        write("chart/templates/facts.yaml", facts_template);
        write("chart/templates/drop.yaml", drop_template);
        write("kubeconfig",
              R"({current-context: prod, contexts: [{name: prod, context: {cluster: prod, namespace: production}}],
                                clusters: [{name: prod, cluster: {server: "https://127.0.0.1:1"}}]})");
    }

    std::string path(const std::string& name) const { return folder.path() / name; }

    void write(const std::string& name, const std::string& text) const {
        fs::create_directories(fs::path(path(name)).parent_path());
        write_file(path(name), text);
    }

    void write_scenario(const std::string& text) const {
        write("scenario.yaml", text + R"(
name: t
load: {users: {http: {url: "http://api/"}, rate: [{hold: 1/s, for: 10s}]}}
checks: [{http_slo: {load: users, p99: 1s}}]
)");
    }

    /// All that it printed.
    std::string run(std::vector<std::string> arguments, int exit_code,
                    std::map<std::string, std::string> environment = {}) const {
        arguments.insert(arguments.begin(), lab::peakproof_program());
        environment.insert({{"KUBECONFIG", path("kubeconfig")}, {"HELM_NAMESPACE", "production"}});
        const auto result = run_program({arguments, environment});
        INFO(result.output << result.errors);
        CHECK(result.exit_code == exit_code);
        return result.output + result.errors;
    }

    json::value facts(const ChartSettings& settings) const {
        for (const auto& object : read_manifests(path("chart"), {.chart = settings})) {
            if (object["kind"].text == "ConfigMap") return yaml::to_json(object["data"]);
        }
        return nullptr;
    }

    TemporaryDirectory folder;
};

}  // namespace

TEST_CASE_METHOD(Chart, "a chart is rendered for the run's namespace, and never for the current context's") {
    CHECK_THAT(run({"audit", path("chart"), "--max-connections=100"}, 0),
               ContainsSubstring("db") && !ContainsSubstring("production"));
    CHECK_THAT(run({"init", path("chart"), "--output=-"}, 0),
               !ContainsSubstring("db.production") && !ContainsSubstring("namespace:"));

    write_scenario("deploy: chart");
    const auto fresh = run({"run", path("scenario.yaml"), "--dry-run"}, 0);
    const auto name_space = fresh.substr(fresh.find("rehearsal-"), 16);
    CHECK_THAT(fresh,
               ContainsSubstring("ConfigMap facts-" + name_space) && !ContainsSubstring("create Job drop-database"));
    CHECK_THAT(run({"run", path("scenario.yaml"), "--dry-run", "--namespace=flag"}, 0),
               ContainsSubstring("facts-flag"));
    write_scenario("deploy: chart\nnamespace: stated");
    CHECK_THAT(run({"run", path("scenario.yaml"), "--dry-run"}, 0), ContainsSubstring("facts-stated"));
    CHECK_THAT(run({"run", path("scenario.yaml"), "--dry-run", "--namespace=flag"}, 0),
               ContainsSubstring("facts-flag"));
    write_scenario("deploy: {chart: chart, set: {namespace: wired}}");
    CHECK_THAT(run({"run", path("scenario.yaml"), "--dry-run"}, 0), ContainsSubstring("facts-wired"));
}

TEST_CASE_METHOD(Chart,
                 "the audit sees what is behind a test of the cluster's APIs, says so, and counts no deletion hook") {
    CHECK_THAT(
        run({"audit", path("chart"), "--set", "keda=true", "--max-connections=100"}, 1),
        ContainsSubstring("800") && ContainsSubstring("no cluster to ask") && !ContainsSubstring("drop-database"));
}

TEST_CASE_METHOD(Chart, "a chart gets its values, version and APIs as they were written") {
    CHECK(facts({.set = {{"text", R"(a,b=c\d)"}}}) == json::object{{"twice", "last"},
                                                                   {"version", "v1.34.3"},
                                                                   {"kind", "true"},
                                                                   {"extra", "false"},
                                                                   {"text", R"(a,b=c\d)"},
                                                                   {"block", "line\n"}});
    const auto other = facts({.kube_version = "1.29.1", .apis = {"example.com/v1"}});
    CHECK(text_at(other, "/version").ends_with("1.29.1"));
    CHECK(text_at(other, "/extra") == "true");
    CHECK_THAT(read_file(PEAKPROOF_SOURCE_DIR "/environment.yml"),
               ContainsSubstring("kubernetes-server=" + lab_apis().version.substr(1)));
}

TEST_CASE_METHOD(Chart, "one way of naming a chart serves deploy, production, audit, drift and init") {
    const auto named = [&](int replicas) {
        return fmt::format("{{chart: {}, release: shop, set: {{replicas: {}}}}}", path("chart"), replicas);
    };
    CHECK_THAT(run({"audit", named(7), "--max-connections=100"}, 1),
               ContainsSubstring("shop-api") && ContainsSubstring("140"));
    CHECK_THAT(run({"drift", named(2), named(7)}, 1), ContainsSubstring("shop-api"));

    write_scenario(fmt::format("deploy: {}\nproduction: {{manifests: {}}}", named(2), named(7)));
    CHECK_THAT(run({"run", path("scenario.yaml"), "--dry-run"}, 0),
               ContainsSubstring("create Deployment shop-api") && ContainsSubstring("shop-api/max replicas differs"));

    run({"init", path("chart"), "--release=shop", "--set", "replicas=3", "--output", path("draft.yaml")}, 0);
    CHECK_THAT(read_file(path("draft.yaml")), ContainsSubstring("{chart: chart, release: shop, set: {replicas: 3}}"));
    run({"validate", path("draft.yaml")}, 0);
    CHECK_THAT(run({"init", path("chart"), "--set", "db.password=hunter2", "--output=-"}, 3),
               !ContainsSubstring("hunter2"));
    CHECK_THAT(run({"audit", path("kubeconfig"), "--release=shop"}, 3), ContainsSubstring("for a Helm chart"));
}

TEST_CASE_METHOD(Chart, "a packaged chart is read, by the pinned Helm where PATH has none") {
    output_of({{"helm", "package", path("chart"), "--destination", path("")}});
    CHECK_THAT(run({"audit", path("other-name-1.0.0.tgz"), "--max-connections=100"}, 0, {{"PATH", "/nowhere"}}),
               ContainsSubstring("release-api"));
}

TEST_CASE_METHOD(Chart, "an error in what was rendered names its template") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>(
        {{"apiVersion: v1\nmetadata: {name: a}\n", "this object has no kind"},
         {"apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: many}\n", "whole number"},
         {"a: [\n", "YAML"},
         {"{{ fail \"no good\" }}", "no good"}}));
    write("chart/charts/part/Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}");
    write("chart/charts/part/templates/bad.yaml", text);
    CHECK_THAT(run({"audit", path("chart")}, 3),
               ContainsSubstring("charts/part/templates/bad.yaml") && ContainsSubstring(cause));
}

TEST_CASE_METHOD(Chart, "hooks that run one at a time before the rollout are not added to it") {
    for (const std::string name : {"migrate", "seed"}) {
        write("chart/templates/" + name + ".yaml", R"(apiVersion: batch/v1
kind: Job
metadata: {name: )" + name + R"(, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec:
  template:
    spec:
      containers:
      - name: main
        image: api:1
        env: [{name: DATABASE_URL, value: "postgres://app@db.default.svc.cluster.local/app"}, {name: DB_POOL_SIZE, value: "20"}]
)");
    }
    run({"audit", path("chart"), "--max-connections=43"}, 0);
    run({"audit", path("chart"), "--max-connections=42"}, 1);
}
