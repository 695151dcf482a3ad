// Containers' figures on a cluster that is not the run's own.

#include <catch2/catch_test_macros.hpp>

#include "tests/e2e/fault_cases.hpp"

using namespace peakproof;
using namespace peakproof::e2e;

TEST_CASE("the kubelet shows throttling to a login that may ask it, and any other is told what it lacks",
          "[attached][slow]") {
    auto& shop = RunningShop::shared();
    every_fault().front().prepare(shop);
    const auto scenario = [](const std::string& length) {
        return "usage: {kubelet: true}\nchecks: [{no_restarts: {workloads: limited}}]\n"
               "load: {calls: {http: {url: 'http://model-gateway/suggest'}, rate: {hold: 5/s, for: " +
               length + "}}}\n";
    };
    shop.settled_snapshot();
    Rehearsal refused(shop.run_of(scenario("8s")));
    refused.expect_exit(0);
    CHECK(refused.output().contains("deploy/kubelet-role.yaml"));

    shop.kubectl({"apply", "-f", source_folder / "deploy/kubelet-role.yaml"});
    shop.kubectl({"create", "clusterrolebinding", "kubelet", "--clusterrole", "peakproof-kubelet", "--serviceaccount",
                  "shop:sre"});
    shop.settled_snapshot();
    Rehearsal run(shop.run_of(scenario("45s")));
    run.expect_exit(0);
    shop.kubectl({"delete", "clusterrolebinding", "kubelet"});
    const auto history = run.history();
    const auto is_whole = [](const ContainerUsage::Reading& used) {
        return used.throttled && used.periods && used.anonymous > 0 && used.working_set > 0 && used.over > 0s;
    };
    CHECK(std::ranges::any_of(history.all<ContainerUsage>(), [&](const ContainerUsage& usage) {
        return std::ranges::any_of(usage.readings, is_whole);
    }));
}
