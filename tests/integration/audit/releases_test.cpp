#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/json.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A Git checkout that holds a chart, and a folder with a database.
struct GitOpsRepository {
    GitOpsRepository() {
        write(".git/config", "[remote \"origin\"]\n\turl = git@git.example.com:team/shop.git\n");
        write("charts/api/Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0}");
        write("charts/api/values.yaml", "{replicas: 1, pool: 1}");
        write("charts/api/large.yaml", "{replicas: 9}");
        write("charts/api/templates/api.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  template: {spec: {containers: [{name: api, env: [{name: DB_HOST, value: pg.data}, {name: DB_POOL, value: "{{ .Values.pool }}"}]}]}}
)");
        write("data/pg.yaml", R"(apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pg}
spec: {template: {spec: {containers: [{name: pg, image: postgres, args: [-c, "max_connections=${limit:=53}"]}]}}}
)");
    }

    std::string write(const fs::path& name, const std::string& text) const {
        fs::create_directories((top.path() / name).parent_path());
        write_file(top.path() / name, text);
        return top.path() / name;
    }

    /// The verdict, then the first database's demand and usable connections, or else the first finding.
    static std::string audited(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"audit", "--format", "json"});
        const auto result = peakproof(arguments);
        if (result.output.empty()) return result.errors;
        const auto report = json::parse(result.output);
        const auto verdict = std::to_string(result.exit_code) + " ";
        if (result.exit_code == 2) return verdict + json::serialize(report.at("findings"));
        return verdict + json::serialize(value_at(report, "/databases/0/demand/peak")) + "/" +
               json::serialize(value_at(report, "/databases/0/usable"));
    }

    TemporaryDirectory top;
};

std::string flux_objects(const std::string& url, const std::string& kustomization, const std::string& release) {
    return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: main, namespace: shop}, "
           "spec: {url: '" +
           url +
           "'}}\n---\n"
           "{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: shop}, data: {values.yaml: "
           "'{replicas: 4, pool: 3}'}}\n---\n"
           "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: data, namespace: "
           "shop},\n"
           " spec: {path: ./data, targetNamespace: data, sourceRef: {kind: GitRepository, name: main}, " +
           kustomization +
           "}}\n---\n"
           "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: store, namespace: shop}, spec: "
           "{" +
           release + "}}\n";
}

}  // namespace

TEST_CASE_METHOD(GitOpsRepository, "Flux is followed to the charts and folders on disk, with its values and patches") {
    const std::string here = "https://git.example.com/team/shop";
    const std::string chart = "chart: {spec: {chart: ./charts/api, sourceRef: {kind: GitRepository, name: main}}}, ";
    const std::string values = "valuesFrom: [{kind: ConfigMap, name: sizes}], values: {pool: 20}";
    const auto with = [&](const std::string& text) { return write("clusters/prod/all.yaml", text); };
    CHECK(audited({with(flux_objects(here, "postBuild: {}", chart + values))}) == "1 80/50");
    // The folder holds the chart and the database too, and they count once.
    CHECK(audited({top.path()}) == "1 80/50");
    CHECK(audited({with(flux_objects(here, "postBuild: {substitute: {limit: '203'}}", chart + values))}) == "0 80/200");
    CHECK(
        audited({with(flux_objects(
            here,
            R"(patches: [{target: {name: pg}, patch: '[{"op": "remove", "path": "/spec/template/spec/containers/0/args"}]'}])",
            chart))}) == "0 1/97");

    CHECK_THAT(audited({with(flux_objects("https://git.example.com/other/shop", "", chart))}),
               ContainsSubstring("./data of its repository is not found"));
    CHECK_THAT(audited({with(flux_objects(here, "", chart + "valuesFrom: [{kind: Secret, name: sealed}]"))}),
               ContainsSubstring("its values in Secret sealed"));
    CHECK_THAT(
        audited({with(flux_objects(here, "", chart + "valuesFrom: [{kind: Secret, name: sealed, optional: true}]"))}),
        ContainsSubstring("its values in Secret sealed"));
    CHECK_THAT(audited({with(flux_objects(here, "", chart) + "---\n" + flux_objects(here, "", chart + values))}),
               ContainsSubstring("define it differently"));
    const auto from_registry =
        with(flux_objects(here, "postBuild: {}", "chartRef: {kind: OCIRepository, name: api}, " + values));
    CHECK_THAT(audited({from_registry}), ContainsSubstring("HelmRelease store (its source is no Git repository)"));
    CHECK(audited({from_registry, "--chart", "store=" + (top.path() / "charts/api").string()}) == "1 80/50");
    CHECK_THAT(audited({from_registry, "--chart", "stroe=."}),
               ContainsSubstring("no release or chart is named 'stroe'"));
}

TEST_CASE_METHOD(GitOpsRepository, "workloads in a language that is not read are a question") {
    const auto web = write(
        "k8s/web.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{}]}}}}");
    write("k8s/nginx.conf.j2", "listen {{ port }};");
    CHECK(audited({top.path() / "k8s"}).starts_with("0 "));
    write("k8s/api.jsonnet", "{kind: 'Deployment'}");
    CHECK_THAT(audited({top.path() / "k8s"}), ContainsSubstring("unread-files") && ContainsSubstring("api.jsonnet"));
    CHECK(audited({web}).starts_with("0 "));
}

TEST_CASE_METHOD(GitOpsRepository, "Argo CD is followed through an application of applications") {
    const auto application = [&](const std::string& name, const std::string& source) {
        return write("apps/" + name + ".yaml",
                     "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name +
                         "}, spec: {destination: {namespace: " + name +
                         "}, source: {repoURL: 'https://git.example.com/team/shop.git', " + source + "}}}");
    };
    application("shop", "path: charts/api, helm: {valueFiles: [large.yaml], parameters: [{name: pool, value: '5'}]}");
    application("data", "path: data");
    const auto root = application("root", "path: apps");
    CHECK(audited({root, "--max-connections", "103"}) == "0 45/100");
    write("charts/api/.argocd-source-shop.yaml", "helm: {parameters: [{name: pool, value: '20'}]}");
    CHECK(audited({root, "--max-connections", "103"}) == "1 180/100");
    fs::remove(top.path() / "charts/api/.argocd-source-shop.yaml");
    application("data", "path: data, plugin: {name: sops}");
    CHECK_THAT(audited({root, "--max-connections", "103"}),
               ContainsSubstring("Application data (a plugin renders it)"));
    application("data", "path: ../data");
    CHECK_THAT(audited({root, "--max-connections", "103"}),
               ContainsSubstring("../data of its repository is not found"));
}

TEST_CASE_METHOD(GitOpsRepository, "init deploys what a release would, or says why it cannot") {
    const auto drafted = [&](const std::string& kustomization, const std::string& values) {
        const auto release =
            write("clusters/prod/all.yaml",
                  flux_objects(
                      "https://git.example.com/team/shop", kustomization,
                      "chart: {spec: {chart: ./charts/api, sourceRef: {kind: GitRepository, name: main}}}, values: " +
                          values));
        const auto draft = top.path() / "scenario.yaml";
        fs::remove(draft);
        REQUIRE(peakproof({"init", release, "--output", draft}).exit_code == 0);
        CHECK(peakproof({"validate", draft}).exit_code == 0);
        return read_file(draft);
    };
    write("data/pg.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}}");
    CHECK_THAT(drafted("", "{replicas: 4, pool: 20}"),
               ContainsSubstring("charts/api, namespace: shop, release: store"));
    CHECK(audited({top.path() / "scenario.yaml", "--max-connections", "103"}) == "0 80/100");
    CHECK_THAT(drafted("postBuild: {}", "{}"),
               ContainsSubstring("cannot be deployed: Kustomization data fills in variables"));
    for (const auto* values :
         {"{db: {password: hunter2}}", "{secrets: {stripe: hunter2}}", "{env: [{name: API_KEY, value: hunter2}]}"})
        CHECK_THAT(drafted("", values), ContainsSubstring("cannot be deployed") && !ContainsSubstring("hunter2"));
    CHECK_THAT(drafted("", "{cpu: 0.5}"), ContainsSubstring("0.5") && !ContainsSubstring("5E-1"));
}

}  // namespace peakproof::test
