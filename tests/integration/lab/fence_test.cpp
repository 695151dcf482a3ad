#include "tests/fixtures/processes.hpp"
#include "tests/integration/lab/fenced_app.hpp"

namespace peakproof::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE_METHOD(PrivateState, "the embedded cluster refuses a call to the outside, and the run names the host") {
    const auto cluster = obtain_cluster(Provider::embedded, {}, quietly);
    cluster->keep();
    // An address of the control plane's own namespace stands for the outside. But for the fence, its API server
    // answers.
    const auto control_plane = std::to_string(fixtures::process_of(cluster->name(), "etcd").value());
    output_of({{lab::tool("nsenter"), "--net", "--target", control_plane, lab::tool("ip"), "address", "add",
                "10.78.0.1/32", "dev", "lo"}});

    const FencedRun run(
        "embedded",
        "for host in orders.prod.test db.production db.billing.svc.cluster.local alias; do nc $host 1; done; "
        "for host in api.shop.svc kubernetes.default; do nc -w 1 $host 443 -e true; done; "
        "nc 10.78.0.1 6443 -e true 2>&1 | grep refused && nc then-refused.test 1; true",
        {"--namespace", "shop", "--set", "program=no-such-program"});
    INFO(run.terminal);
    CHECK(run.exit_code == 4);
    CHECK(run.calls() == std::set<std::string>{"orders.prod.test by api", "db.production by api",
                                               "db.billing.svc.cluster.local by api", "aliased.prod.test by api",
                                               "10.78.0.1 by api", "then-refused.test by api"});
    CHECK_THAT(run.terminal, ContainsSubstring("orders.prod.test (by api)") && ContainsSubstring("throwaway") &&
                                 ContainsSubstring("`allow_hosts` and use --cluster kind"));
}

}  // namespace peakproof::test
