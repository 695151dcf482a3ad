#include <csignal>

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/lab_cluster.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/waiting.hpp"
#include "tests/fixtures/kafka_traffic.hpp"
#include "tests/fixtures/server_process.hpp"

using namespace peakproof;

TEST_CASE("the real HPA controller scales on CPU and on Kafka lag, and strangers get no metrics") {
    const TemporaryDirectory state;  // So that no kept cluster is reused.
    ::setenv("XDG_STATE_HOME", state.path().c_str(), 1);
    const auto cluster =
        obtain_cluster(Provider::embedded, {.hpa_sync_period = 1s, .metrics_resolution = 1s}, [](const auto&) {});
    cluster->provide_images({"peakproof/kafka:4.1"}, {});
    const auto command = [&](std::vector<std::string> words) {
        words.insert(words.begin(), {lab::tool("kubectl"), "--kubeconfig", cluster->kubeconfig(), "--cache-dir",
                                     state.path() / "kubectl", "-n", "autoscaling"});
        return words;
    };
    const auto kubectl = [&](std::vector<std::string> words) { return output_of({command(std::move(words))}); };
    const auto eventually_prints = [&](const std::vector<std::string>& words, const std::string& wanted) {
        std::string printed;
        const auto prints = [&] {
            const auto result = run_program({command(words)});
            return (printed = result.output + result.errors).contains(wanted);
        };
        if (!wait_for(prints, 2min, interruption(), 500ms)) FAIL("wanted '" << wanted << "' in: " << printed);
    };

    const auto port = std::to_string(fixtures::free_port());
    const auto manifest = read_file(PEAKPROOF_SOURCE_DIR "/tests/integration/metrics/autoscaling.yaml");
    output_of({.arguments = command({"apply", "--server-side", "-f", "-"}),
               .input = boost::replace_all_copy(manifest, "FORWARDED_PORT", port)});
    kubectl({"wait", "pod/kafka", "--for=condition=Ready", "--timeout=3m"});
    const fixtures::ServerProcess forward(command({"port-forward", "pod/kafka", port + ":9094"}), SIGKILL);
    fixtures::Producer producer("127.0.0.1:" + port, "orders");
    producer.send(0, 200);
    producer.send(1, 150);

    eventually_prints({"get", "hpa/behind", "-o", "jsonpath={.status.conditions}"}, "is unknown");
    fixtures::commit_offsets("127.0.0.1:" + port, "workers", "orders", {{0, 50}, {1, 0}});
    eventually_prints({"get", "deployment/behind", "-o", "jsonpath=[{.spec.replicas}]"}, "[3]");
    eventually_prints({"get", "deployment/busy", "-o", "jsonpath=[{.spec.replicas}]"}, "[2]");

    const auto top = kubectl({"top", "pods", "-l", "app=busy"});
    CHECK(top.contains("busy-"));
    CHECK_FALSE(top.contains("kafka"));
    eventually_prints({"top", "nodes"}, "MEMORY");

    // The service proxy, unlike the aggregator, shows no client certificate.
    const std::string direct = "/api/v1/namespaces/peakproof-system/services/https:metrics:443/proxy";
    CHECK(kubectl({"get", "--raw", direct + "/healthz"}) == "ok");
    CHECK(run_program({command({"get", "--raw", direct + "/apis/metrics.k8s.io/v1beta1/pods"})})
              .errors.contains("front-proxy certificate"));
}
