#include <set>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/kube/client.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a chart, a kustomization and throwaway servers, in two scenarios on one cluster", "[shared]") {
    auto run = Rehearsal::on_shared_cluster({small_app("rollout"), small_app("capacity")});
    run.expect_exit(0);
    CHECK(text_at(run.verdict(), "/verdict") == "go");
    std::set<std::string> judged;
    for (const auto verdict = run.verdict(); const auto& check : array_at(verdict, "/checks"))
        judged.insert(text_at(check, "/scenario"));
    CHECK(judged == std::set<std::string>{"1-rollout", "2-capacity"});
    CHECK(integer_at(run.verdict(), "/load/0/ok") == 50);

    const auto everything = run.everything();
    CHECK(everything.contains("x-token"));
    CHECK_FALSE(everything.contains("MARKED"));

    auto again = Rehearsal::on_shared_cluster(
        {small_app("capacity"), "--baseline", run.folder() / "2-capacity", "--set", "checks.http_slo.window=4s"});
    again.expect_exit(0);
    CHECK_THAT(read_file(again.folder() / "report.md"), ContainsSubstring("baseline") && ContainsSubstring("window"));
}

TEST_CASE("with no header, a probe that lies is caught by sampling the pods", "[shared]") {
    auto run = Rehearsal::on_shared_cluster(
        {small_app("rollout"), "--set", "readiness=/ping", "--set", "faults.throttle.at=4s"});
    run.expect_exit(1);
    CHECK(text_at(run.check("probes_gate_traffic"), "/cause") == "ready_before_serving");
}

TEST_CASE("three agents on three nodes send what the server counts, on a cluster that is kept", "[alone]") {
    Rehearsal run({small_app("agents"), "--cluster", provider(), "--keep"});
    const boost::scope::scope_exit remove(
        [&] { run_program({{"peakproof", "cluster", "down"}, {{"XDG_STATE_HOME", run.state_folder()}}}); });
    run.expect_exit(0);
    std::set<std::string> nodes;
    for (const auto history = run.history(); const auto& pod : history.all<PodState>()) {
        if (pod.name.contains("-agent-") && pod.ready) nodes.insert(pod.node);
    }
    CHECK(nodes.size() == 3);
    CHECK(integer_at(run.verdict(), "/load/0/ok") == 1000);

    const auto output = run.output();
    const kube::Client cluster(kube::read_kubeconfig(trim(output.substr(output.rfind("KUBECONFIG=") + 11))));
    CHECK(cluster.get("/api/v1/namespaces/counted/services/model:80/proxy/served") == 1000);
}

TEST_CASE("the loss of a zone takes an operator's pods too", "[alone]") {
    Rehearsal run({small_app("operated"), "--cluster", provider()});
    run.expect_exit(1);
    CHECK_THAT(run.history().all<FaultEvent>().at(1).detail, ContainsSubstring("2 pods left"));
}

TEST_CASE("an image that is nowhere ends the run with the reason", "[shared]") {
    auto run = Rehearsal::on_shared_cluster({small_app("agents"), "--set", "images.shop:dev.program=no-such-program"});
    run.expect_exit(3);
    CHECK_THAT(run.output(), ContainsSubstring("no-such-program"));
    CHECK(text_at(run.verdict(), "/verdict") == "inconclusive");
}

TEST_CASE("headroom finds a capacity that is known by construction", "[shared][cores]") {
    auto search =
        Rehearsal::on_shared_cluster({small_app("capacity"), "--set", "checks.http_slo.p99=500ms"}, "headroom");
    search.expect_exit(0);
    INFO(search.output());
    const auto found = json::parse(read_file(search.folder() / "headroom.json"));
    CHECK(array_at(found, "/trials").size() <= 6);
    CHECK(std::abs((found.at("holds_at").to_number<double>() / 2.5) - 1) <= 0.1);
    CHECK(text_at(found, "/gives_way") == "http_slo");
}
