#include <catch2/catch_test_macros.hpp>

#include "harness/kube/client.hpp"
#include "kind-cluster/cluster_home.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"
#include "tests/e2e/rehearsal.hpp"
#include "tests/fixtures/processes.hpp"

using namespace peakproof;
using namespace peakproof::e2e;

namespace {

/// How often a namespace's Events have been listed. In its first minute, a sound watch lists again only after a 410.
std::int64_t event_listings(const kube::Client& api) {
    std::int64_t count = 0;
    for (const auto& line : split(api.send({.url = "/metrics"}).body, '\n')) {
        if (line.starts_with("apiserver_request_total{") && line.contains(R"(resource="events")") &&
            line.contains(R"(scope="namespace")") && line.contains(R"(verb="LIST")"))
            count += parse_count(line.substr(line.rfind(' ') + 1));
    }
    return count;
}

}  // namespace

TEST_CASE("a quiet hold gives GO, though etcd is compacted under its watches", "[alone]") {
    Rehearsal run({small_app("quiet"), "--cluster", "embedded"});
    run.await_output("Starting the load");
    REQUIRE(wait_for([&] { return run.history().began(Phase::load).has_value(); }, 1min));
    ::setenv("XDG_STATE_HOME", run.state_folder().c_str(), 1);
    const kube::Client api(kube::read_kubeconfig(lab::ClusterHome{run.cluster_name()}.kubeconfig()));
    const auto etcd = std::to_string(fixtures::process_of(run.cluster_name(), "etcd").value());

    // What the API server does every five minutes.
    const auto before = event_listings(api);
    const auto relisted_twice = [&] {
        run_program({.arguments = {lab::tool("nsenter"), "--net", "--target", etcd, lab::tool("etcdctl"), "compaction",
                                   api.list("/api/v1/events").resource_version},
                     .environment = {{"no_proxy", "*"}, {"NO_PROXY", "*"}}});
        return event_listings(api) >= before + 2;
    };
    CHECK(wait_for(relisted_twice, 20s, {}, 2s));
    run.expect_exit(0);
    CHECK(run.history().all<Gap>().empty());
}
