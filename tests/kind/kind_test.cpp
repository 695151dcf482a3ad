// These run inside with-engine.sh.
#include <csignal>
#include <future>

#include <catch2/generators/catch_generators.hpp>

#include "kind-cluster/spawn.hpp"
#include "kind-cluster/supervisor.hpp"
#include "tests/integration/lab/own_application.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct PrivateEngine {
    PrivateEngine() { REQUIRE(environment_value("PEAKPROOF_KIND_NODE_IMAGE") == "peakproof/node:test"); }

    static std::string containers() { return output_of({{"docker", "ps", "--all", "--format", "{{.Names}}"}}); }

    TemporaryDirectory work;
};

}  // namespace

TEST_CASE_METHOD(PrivateEngine, "a kind cluster has its shape, takes images, is reused and is deleted") {
    const auto users_kubeconfig = work.path() / "kubeconfig";
    ::setenv("KUBECONFIG", users_kubeconfig.c_str(), 1);
    REQUIRE(automatic_provider() == Provider::kind);
    const auto up =
        peakproof({"cluster", "up", "--zones", "east,west", "--hpa-sync-period", "2s", "--metrics-resolution", "2s"});
    INFO(up.errors);
    REQUIRE(up.exit_code == 0);

    const auto cluster = obtain_cluster(
        Provider::kind, {.nodes = 2, .zones = {"east", "west"}, .hpa_sync_period = 2s, .metrics_resolution = 2s},
        quietly);
    CHECK_THAT(up.output, ContainsSubstring(cluster->kubeconfig()));
    const Kubectl kubectl{cluster->kubeconfig()};
    CHECK(kubectl({"get", "nodes", "-o", R"(jsonpath={..labels.topology\.kubernetes\.io/zone})"}) == "east west");
    CHECK_THAT(kubectl({"get", "pods", "-n", "kube-system", "-l", "component=kube-controller-manager", "-o", "yaml"}),
               ContainsSubstring("--horizontal-pod-autoscaler-sync-period=2000000us"));

    check_own_application(*cluster);
    REQUIRE(peakproof({"image", "--output", work.path() / "own.tar", "--tag", "team/agent:1"}).exit_code == 0);
    output_of({{"docker", "load", "--input", work.path() / "own.tar"}});
    cluster->provide_images({"team/agent:1"}, {});
    CHECK(kubectl.output_of_pod("from-engine", "team/agent:1", {"--version"}) == trim(peakproof({"--version"}).output));
    CHECK(wait_for([&] { return run_program(kubectl.command({"top", "pods", "-n", "kube-system"})).exit_code == 0; },
                   2min, {}, 500ms));

    CHECK_THAT(containers(), ContainsSubstring(cluster->name() + "-worker"));
    kubectl({"create", "configmap", "journal", "--from-literal=fault=undo"});
    kubectl({"label", "configmap", "journal", "peakproof.dev/role=journal"});
    auto down = std::async(std::launch::async, [] { return peakproof({"cluster", "down"}); });
    CHECK(down.wait_for(5s) == std::future_status::timeout);
    // The cluster may go before the answer comes.
    run_program(kubectl.command({"delete", "configmap", "journal", "--wait=false"}));
    CHECK(down.get().exit_code == 0);
    CHECK(containers().empty());
    CHECK(lab::running_clusters().empty());
    CHECK_FALSE(fs::exists(users_kubeconfig));
}

TEST_CASE_METHOD(PrivateEngine, "the action's step runs scenarios, and publishes their summary and verdict") {
    const std::string scenario = PEAKPROOF_SOURCE_DIR "/tests/e2e/small_app/capacity.yaml";
    const Program action{.arguments = {PEAKPROOF_SOURCE_DIR "/scripts/action.sh"},
                         .environment = {{"SCENARIOS", scenario + "\n  " + scenario + "\n"},
                                         {"ARGUMENTS", "--seed=1"},
                                         {"OUT", work.path() / "run"},
                                         {"GITHUB_STEP_SUMMARY", work.path() / "summary"},
                                         {"GITHUB_OUTPUT", work.path() / "output"}},
                         .timeout = 15min};
    const auto step = run_program(action);
    INFO(step.output << step.errors);
    CHECK(step.exit_code == 0);
    CHECK(run_program(action).exit_code == 4);  // And it publishes no second verdict.
    CHECK(read_file(work.path() / "output") == "verdict=go\n");
    CHECK_THAT(read_file(work.path() / "summary"), ContainsSubstring("## GO") && ContainsSubstring("kind"));
}

TEST_CASE_METHOD(PrivateEngine, "a kind cluster that fails to start leaves its logs and no container") {
    lab::write_archive({.name = "team/not-a-node:1",
                        .layers = {lab::shell_layer()},
                        .entrypoint = {"sh", "-c", "echo Reached target Multi-User System; sleep 600"}},
                       work.path() / "node.tar");
    output_of({{"docker", "load", "--input", work.path() / "node.tar"}});
    const auto up = run_program({.arguments = {lab::peakproof_program(), "cluster", "up", "--cluster", "kind"},
                                 .environment = {{"PEAKPROOF_KIND_NODE_IMAGE", "team/not-a-node:1"}}});
    CHECK(up.exit_code == 4);
    const auto logs = state_directory() / "failed-cluster";
    CHECK_THAT(up.errors, ContainsSubstring("failed to create cluster") && ContainsSubstring(logs));
    CHECK(fs::exists(logs / "docker-info.txt"));
    CHECK(containers().empty());
}

TEST_CASE_METHOD(PrivateEngine, "a kind cluster goes when its owner is interrupted or killed") {
    const int signal = GENERATE(SIGINT, SIGKILL);
    const auto owner = lab::spawn_detached({lab::peakproof_program(), "cluster", "up", "--cluster", "kind"},
                                           lab::open_log(work.path() / "log"));
    REQUIRE(wait_for([] { return !containers().empty(); }, 2min));
    ::kill(-owner, signal);
    CHECK(
        wait_for([] { return containers().empty() && fs::is_empty(state_directory() / "clusters"); }, 5min, {}, 250ms));
}

}  // namespace peakproof::test
