// This runs inside with-engine.sh, whose networks have no route to the machine's.
#include <atomic>

#include <boost/scope/scope_exit.hpp>

#include "kind-cluster/images/recipes.hpp"
#include "support/http_server.hpp"
#include "tests/integration/lab/fenced_app.hpp"

namespace peakproof::test {
namespace {

std::string docker(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "docker");
    return std::string(trim(output_of({arguments})));
}

/// A container beside the nodes. It counts the connections to port 5432, and serves HTTP on 8080.
class OutsideServer {
public:
    explicit OutsideServer(std::string name) : name_(std::move(name)) {
        const TemporaryDirectory work;
        lab::write_archive({.name = "team/server:1", .layers = {lab::shell_layer()}}, work.path() / "server.tar");
        docker({"load", "--input", work.path() / "server.tar"});
        docker({"run", "--detach", "--network", "kind", "--name", name_, "team/server:1", "sh", "-c",
                "cd /tmp; touch seen index.html; httpd -p 8080; nc -ll -p 5432 -e sh -c 'echo >>seen'"});
    }
    OutsideServer(const OutsideServer&) = delete;
    OutsideServer& operator=(const OutsideServer&) = delete;
    ~OutsideServer() { run_program({{"docker", "rm", "--force", name_}}); }

    std::string network(const std::string& field) const {
        return docker({"inspect", "--format", "{{.NetworkSettings.Networks.kind." + field + "}}", name_});
    }
    int connections() const { return std::stoi(docker({"exec", name_, "wc", "-l", "/tmp/seen"})); }

private:
    std::string name_;
};

}  // namespace

TEST_CASE("on kind, pods reach nothing outside but their own run's allow_hosts") {
    using Catch::Matchers::ContainsSubstring;
    using Calls = std::set<std::string>;
    REQUIRE(environment_value("PEAKPROOF_KIND_NODE_IMAGE") == "peakproof/node:test");
    const boost::scope::scope_exit remove([] { peakproof({"cluster", "down"}); });
    const auto cluster = obtain_cluster(Provider::kind, {}, quietly);
    cluster->keep();
    const Kubectl kubectl{cluster->kubeconfig()};
    const OutsideServer orders("orders.prod.test");
    const OutsideServer billing("billing.prod.test");
    std::atomic<int> calls_to_host = 0;
    const auto gateway = orders.network("Gateway");
    const http::Server host({.address = gateway}, [&](const http::Request&) {
        ++calls_to_host;
        return http::Response{};
    });
    const auto call_host =
        fmt::format(R"((printf 'GET / HTTP/1.0\r\n\r\n'; sleep 1) | nc {} {})", gateway, host.port());
    const std::string migrate = "nc orders.prod.test 5432 </dev/null";
    const auto kept_pod_can = [&](const std::string& script) {
        return run_program(kubectl.command({"exec", "-n", "shop", "deployment/first", "--", "sh", "-c", script}))
                   .exit_code == 0;
    };

    // The agent's load goes to the allowed host too.
    const FencedRun allowed("kind", migrate + " && ! nc billing.prod.test 5432 </dev/null",
                            {"--keep", "--namespace", "shop", "--set", "app=first", "--set", "allowed=orders.prod.test",
                             "--set", "url=http://orders.prod.test:8080/"});
    INFO(allowed.terminal);
    REQUIRE(allowed.exit_code == 0);
    CHECK(orders.connections() == 1);
    CHECK(allowed.calls() == Calls{"billing.prod.test by first"});
    CHECK(kept_pod_can(migrate));
    CHECK_FALSE(kept_pod_can(call_host));

    // The namespace shop is still open to the server.
    const FencedRun refused("kind", call_host + "; " + migrate, {"--set", "ready_within=30s"});
    INFO(refused.terminal);
    CHECK(refused.exit_code == 4);
    CHECK(refused.calls() == Calls{"orders.prod.test by api", gateway + " by api"});
    CHECK_THAT(refused.terminal, ContainsSubstring("orders.prod.test (by api)") && ContainsSubstring("allow_hosts"));
    CHECK_THAT(read_file(refused.out() / "report.md"), ContainsSubstring("orders.prod.test"));

    const FencedRun later("kind", migrate + "; true", {"--namespace", "shop", "--set", "program=no-such-program"});
    INFO(later.terminal);
    CHECK(later.calls() == Calls{"orders.prod.test by api"});
    CHECK_FALSE(kept_pod_can(migrate));

    const FencedRun on_node("kind", migrate, {"--set", "host_network=true"});
    CHECK(on_node.exit_code == 3);
    CHECK_THAT(on_node.terminal, ContainsSubstring("app.yaml:19: on kind, a pod with hostNetwork"));
    CHECK_THROWS_WITH(kubectl({"run", "on-node", "--image=none", R"(--overrides={"spec": {"hostNetwork": true}})"}),
                      ContainsSubstring("cannot fence"));
    CHECK(orders.connections() == 2);
    CHECK(billing.connections() == 0);
    CHECK(calls_to_host == 0);

    // A node that restarts loses its rules. That opens the way, and the first pod to start closes it again.
    docker({"exec", cluster->name() + "-worker", "nft", "delete", "table", "inet", "peakproof"});
    CHECK(kept_pod_can(call_host));
    CHECK(calls_to_host == 1);
    CHECK(kubectl.output_of_pod("after", lab::redis_image_name,
                                {"sh", "-c", migrate + " 2>/dev/null || echo refused"}) == "refused");
    CHECK(orders.connections() == 2);
}

}  // namespace peakproof::test
