#include <set>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/kube/client.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string scenario(const std::string& name) {
    return source_folder / "tests/e2e/small_app" / (name + ".yaml");
}

}  // namespace

TEST_CASE("a chart, a kustomization and throwaway servers, in two scenarios on one cluster", "[lab]") {
    Rehearsal run({scenario("rollout"), scenario("capacity"), "--cluster", provider()});
    run.expect_exit(0);
    CHECK(text_at(run.verdict(), "/verdict") == "go");
    CHECK(array_at(run.verdict(), "/checks").size() == 3);
    CHECK(integer_at(run.verdict(), "/load/0/ok") == 50);

    auto everything = run.output();
    for (const auto& file : fs::recursive_directory_iterator(run.folder())) {
        if (file.is_regular_file())
            everything += output_of({{lab::tool("zstd"), "--decompress", "--force", "--stdout", file.path()}});
    }
    CHECK(everything.contains("x-token"));
    CHECK_FALSE(everything.contains("MARKED"));

    Rehearsal again({scenario("capacity"), "--cluster", provider(), "--baseline", run.folder() / "2-capacity", "--set",
                     "checks.http_slo.window=4s"});
    again.expect_exit(0);
    CHECK_THAT(read_file(again.folder() / "report.md"), ContainsSubstring("baseline") && ContainsSubstring("window"));
}

TEST_CASE("with no header, a probe that lies is caught by sampling the pods", "[lab]") {
    Rehearsal run(
        {scenario("rollout"), "--cluster", provider(), "--set", "readiness=/ping", "--set", "faults.throttle.at=4s"});
    run.expect_exit(1);
    CHECK(text_at(run.check("probes_gate_traffic"), "/cause") == "ready_before_serving");
}

TEST_CASE("three agents on three nodes send what the server counts, on a cluster that is kept", "[lab]") {
    Rehearsal run({scenario("agents"), "--cluster", provider(), "--keep"});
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

TEST_CASE("an image that is nowhere ends the run with the reason", "[lab]") {
    Rehearsal run({scenario("agents"), "--cluster", provider(), "--set", "images.shop:dev.program=no-such-program"});
    run.expect_exit(3);
    CHECK_THAT(run.output(), ContainsSubstring("no-such-program"));
    CHECK(text_at(run.verdict(), "/verdict") == "inconclusive");
}

TEST_CASE("headroom finds a capacity that is known by construction", "[lab]") {
    Rehearsal search({scenario("capacity"), "--cluster", provider()}, "headroom");
    search.expect_exit(0);
    INFO(search.output());
    const auto found = json::parse(read_file(search.folder() / "headroom.json"));
    CHECK(array_at(found, "/trials").size() <= 6);
    CHECK(std::abs((found.at("holds_at").to_number<double>() / 2.5) - 1) <= 0.1);
    CHECK(text_at(found, "/gives_way") == "http_slo");
}
