#include <boost/algorithm/string/replace.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/unit/patch/repository.hpp"

using namespace peakproof;
using namespace peakproof::patch;
using namespace peakproof::patch::test;

namespace {

std::string in_catalogue(const std::string& row, const std::vector<Change>& changes,
                         const std::string& variant = "broken", const Overrides& overrides = {}) {
    const auto scenarios = fs::path(PEAKPROOF_SOURCE_DIR) / "scenarios";
    const ScenarioRequest request{scenarios / row, variant, overrides};
    const auto patch = make_patch(request, catalogue(), changes);
    const PatchedCopy copy(request, catalogue(), patch.files);
    CHECK_NOTHROW(read_scenario({copy.scenario(), variant}, catalogue()));
    auto text = outline(patch, scenarios);
    for (const std::string root = "scenarios/"; text.contains(root);) text.erase(text.find(root), root.size());
    UNSCOPED_INFO(text);
    return text;
}

}  // namespace

TEST_CASE("a param is edited in the variant that sets it") {
    const auto pool = [](const char* workload) { return value(Setting::pool_size, "6", workload); };
    CHECK(in_catalogue("month-end", {pool("orchestrator")}, "pool-10").contains("\n+  pool-10: {pool: 6} "));
    CHECK(in_catalogue("month-end", {pool("orchestrator")}, "").contains("\n+params: {pool: 6, readiness"));
    CHECK(in_catalogue("small-pool", {pool("orchestrator")}, "broken", {{"pool", "3"}}) == R"(
It is given by --set pool on the command line, which no patch can change.
)");
    CHECK(in_catalogue("estate", {value(Setting::pool_size, "6", "estate-broken-plans/planner")})
              .contains("+  broken: {pool: 6,"));
}

TEST_CASE("the settings of throwaway servers are edited in the scenario") {
    CHECK(in_catalogue("cache-unbounded", {NewValue{ObjectRef::redis("cache"), "", Setting::maxmemory, "", "24mb"}})
              .ends_with("+  broken: {maxmemory: \"24mb\"}\n"));
    CHECK(in_catalogue("job-queue",
                       {NewValue{ObjectRef::redis("queue"), "", Setting::maxmemory_policy, "", "volatile-lru"}})
              .ends_with("+  queue: {throwaway: {policy: volatile-lru}}\n"));
    CHECK(in_catalogue("nais-kafka-lag", {NewValue{ObjectRef::topic("orders"), "", Setting::partitions, "", "8"}})
              .ends_with("+  broken: {partitions: 8}\n"));
    CHECK(in_catalogue("cache-unbounded", {value(Setting::memory_limit, "96Mi", "cache")}).contains("{memory: 96Mi}"));
}

TEST_CASE("what a scenario's patch sets or takes away is edited there, and the param that switches it is left") {
    CHECK(in_catalogue("no-drain", {value(Setting::pre_stop, "5", "orchestrator")})
              .ends_with("env: {DRAIN_TIME: 0s}, container: {lifecycle: {preStop: {sleep: {seconds: 5}}}}}\n"));
    CHECK(in_catalogue("config-drift", {NewVariable{deployment("orchestrator"), "", "DB_POOL_SIZE", "5"}})
              .ends_with("/suggest\", DB_POOL_SIZE: \"5\"}}\n"));
    CHECK(in_catalogue("no-cpu-request",
                       {NewValue{deployment("orchestrator"), "sidecar", Setting::cpu_request, "", "5m"}})
              .ends_with("value: \"8081\"}], resources: {requests: {cpu: 5m}}}]}\n"));
    CHECK(in_catalogue("zone-failure", {field(patch::Part::pod, "nodeSelector", "", "orchestrator")}) == R"(
zone-failure/scenario.yaml
-  - {object: Deployment/orchestrator, when: "${flawed}", pod: {nodeSelector: {topology.kubernetes.io/zone: a}}}
)");
    const NewField affinity{
        ObjectRef::service("orchestrator"), "", patch::Part::object, {"sessionAffinity"}, yaml::from_json("None", {})};
    CHECK(in_catalogue("sticky-sessions", {affinity}).ends_with("+  broken: {affinity: None}\n"));
}

TEST_CASE("what no patch touches is edited in the manifests") {
    CHECK(in_catalogue("slow-start", {field(patch::Part::container, "startupProbe", "{tcpSocket: {port: http}}",
                                            "orchestrator")}) == R"(
shop/manifests/web/orchestrator.yaml
+          startupProbe:
+            tcpSocket:
+              port: http
)");
    const auto dropped = in_catalogue("two-autoscalers", {DropObject{{"ScaledObject", "", "orchestrator"}}});
    CHECK(dropped.contains("-kind: ScaledObject\n"));
    CHECK(dropped.contains("request-autoscaler.yaml]\n"));
}

TEST_CASE("a param that also feeds a check or a load is left alone") {
    Repository repository;
    repository.write("api.yaml", api_manifest);
    repository.scenario(R"(params: {pods: 3}
deploy: api.yaml
agents: ${pods}
patches:
  - object: Deployment/api
    spec:
      replicas: ${pods})");
    CHECK(repository({value(Setting::replicas, "5")}) ==
          "\nAn edit to pods in scenario.yaml would also change agents of the scenario.\n");
    CHECK(repository.patch.placements[0].snippet == "# Deployment/api\nspec:\n  replicas: 5\n");
}

TEST_CASE("a param that feeds several workloads is edited only if the changes name them all") {
    Repository repository;
    const auto manifest = boost::replace_all_copy(std::string(api_manifest), "'3'", "'${pool}'");
    repository.write("api.yaml", manifest + "---\n" + boost::replace_first_copy(manifest, "name: api", "name: worker"));
    repository.scenario("params: {pool: 9}\ndeploy: api.yaml");
    const auto pool = value(Setting::pool_size, "4");
    CHECK(repository({pool}).ends_with("env.DB_POOL_SIZE.value of Deployment/worker.\n"));
    CHECK(repository({pool, value(Setting::pool_size, "4", "worker")}) ==
          "\nscenario.yaml\n-params: {pool: 9}\n+params: {pool: 4}\n");
    CHECK(repository.patch.placements[0].is_in_scenario);
    repository({pool, value(Setting::pool_size, "5", "worker")});
    CHECK(repository.patch.files.empty());
}

TEST_CASE("a patched copy has the edits and all that the scenario reads, and the user's files stay as they are") {
    Repository repository;
    const auto root = repository.folder.path();
    repository.write("k8s/api.yaml", api_manifest);
    repository.write("data/about.txt", "From a file.");
    const auto deploy = GENERATE(false, true) ? (root / "k8s").string() : "../k8s";
    repository.scenario("description: {file: ../data/about.txt}\ndeploy: " + deploy);
    fs::create_directory(root / "peak");
    fs::rename(root / "scenario.yaml", root / "peak/scenario.yaml");
    repository.request.path = root / "peak";
    repository({value(Setting::replicas, "5")});
    {
        const PatchedCopy copy(repository.request, catalogue(), repository.patch.files);
        const auto loaded = read_scenario({copy.scenario()}, catalogue());
        CHECK(loaded.scenario.description == "From a file.");
        CHECK(loaded.manifests.at(0)["spec"]["replicas"].text == "5");
    }
    CHECK(read_file(root / "k8s/api.yaml") == api_manifest);
    CHECK(read_file(root / "data/about.txt") == "From a file.");
}

TEST_CASE("all parts of one change go to the scenario's patch, if it has any of them") {
    const auto probe =
        field(patch::Part::container, "livenessProbe",
              "{tcpSocket: {port: 8080}, periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 3}", "orchestrator");
    const auto text = in_catalogue("liveness-on-database", {probe});
    CHECK(text.ends_with(
        "{httpGet: null, periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 3, tcpSocket: {port: 8080}}\n"));
    CHECK_FALSE(text.contains("shop/"));
}
