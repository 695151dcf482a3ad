// Each bundled scenario gives GO as written, and NO-GO when broken. To shard them, give test-e2e "[catalogue]" with
// --shard-count and --shard-index.

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

/// One cluster at a time, for as long as the rows ask for its shape.
class ReusedCluster {
public:
    static const fs::path& state_for(const Words& shape) {
        static std::optional<ReusedCluster> cluster;
        if (!cluster || cluster->shape_ != shape) cluster.emplace(shape);
        return cluster->state_.path();
    }

    explicit ReusedCluster(Words shape) : shape_(std::move(shape)) {
        Words words{"peakproof", "cluster", "up", "--cluster", provider()};
        words.append_range(shape_);
        output_of({words, {{"XDG_STATE_HOME", state_.path()}}});
    }
    ReusedCluster(const ReusedCluster&) = delete;
    ReusedCluster& operator=(const ReusedCluster&) = delete;
    ~ReusedCluster() { run_program({{"peakproof", "cluster", "down"}, {{"XDG_STATE_HOME", state_.path()}}}); }

private:
    Words shape_;
    TemporaryDirectory state_;
};

// A node offers only the machine's cores to be requested, which two variants and the last row's pods can exceed.
const Words quick_autoscaling{
    "--nodes", "3", "--hpa-sync-period", "2s", "--hpa-downscale-stabilization", "10s", "--metrics-resolution", "5s"};

void rehearse_both(const fs::path& scenario, const std::string& cause, const std::string& evidence,
                   const Words& shape = quick_autoscaling) {
    const auto& state = ReusedCluster::state_for(shape);
    Rehearsal healthy({scenario, "--cluster", provider(), "--set", "cluster.nodes=3"}, "run", state);
    // A fault on nodes would strike the other variant too.
    if (read_file(scenario / "scenario.yaml").contains("lose_zone")) healthy.expect_exit(0);
    Rehearsal broken({scenario, "--cluster", provider(), "--set", "cluster.nodes=3", "--variant", "broken"}, "run",
                     state);
    healthy.expect_exit(0);
    broken.expect_exit(1);
    INFO(broken.output());
    CHECK(text_at(broken.verdict(), "/checks/0/cause") == cause);
    CHECK_THAT(broken.output(), ContainsSubstring(evidence));
}

const fs::path catalogue = source_folder / "scenarios";

/// A copy of the scenarios in which every workload and Service has another name.
fs::path renamed_catalogue(const TemporaryDirectory& folder) {
    fs::copy(catalogue, folder.path(), fs::copy_options::recursive);
    for (const auto& file : fs::recursive_directory_iterator(folder.path())) {
        if (file.path().extension() != ".yaml") continue;
        auto text = read_file(file);
        for (const auto& [from, to] : {std::pair{"orchestrator", "checkout"},
                                       {"model-gateway", "oracle"},
                                       {"name: postgres\n", "name: ledger\n"},
                                       {"@postgres/", "@ledger/"},
                                       {"server: postgres", "server: ledger"},
                                       {"StatefulSet/postgres", "StatefulSet/ledger"},
                                       {"[checkout]", "[orchestrator]"}})
            boost::replace_all(text, from, to);
        write_file(file, text);
    }
    return folder.path();
}

}  // namespace

TEST_CASE("lying-readiness", "[catalogue]") {
    rehearse_both(catalogue / "lying-readiness", "ready_before_serving", "after reporting Ready");
}

TEST_CASE("no-drain", "[catalogue]") {
    rehearse_both(catalogue / "no-drain", "errors_while_draining", "left at");
}

TEST_CASE("slow-start", "[catalogue]") {
    rehearse_both(catalogue / "slow-start", "restarted_before_ready", "to start, and it needed more than");
}

TEST_CASE("liveness-on-database", "[catalogue]") {
    rehearse_both(catalogue / "liveness-on-database", "liveness_restarts", "/healthz/database");
}

TEST_CASE("readiness-on-gateway", "[catalogue]") {
    rehearse_both(catalogue / "readiness-on-gateway", "pods_unready", "0 of 3 were left");
}

TEST_CASE("held-connection", "[catalogue]") {
    rehearse_both(catalogue / "held-connection", "idle_in_transaction", "40/s × 4");
}

TEST_CASE("terminating-pods", "[catalogue]") {
    rehearse_both(catalogue / "terminating-pods", "connections_exhausted", "Terminating pods held");
}

TEST_CASE("pgbouncer", "[catalogue]") {
    rehearse_both(catalogue / "pgbouncer", "connections_exhausted", "logins refused");
}

TEST_CASE("client-per-request", "[catalogue]") {
    rehearse_both(catalogue / "client-per-request", "connection_per_request", "28,232 ports");
}

TEST_CASE("gateway-failover", "[catalogue]") {
    rehearse_both(catalogue / "gateway-failover", "stale_connections", "still went to the old address");
}

TEST_CASE("cache-unbounded", "[catalogue]") {
    rehearse_both(catalogue / "cache-unbounded", "oom_killed", "memory limit");
}

TEST_CASE("cache-evicts-state", "[catalogue]") {
    rehearse_both(catalogue / "cache-evicts-state", "state_evicted", "were lost, under allkeys-lru: cart:");
}

TEST_CASE("worker-ceiling", "[catalogue]") {
    rehearse_both(catalogue / "worker-ceiling", "ceiling_exceeded", "10 workers are safe");
}

TEST_CASE("retry-storm", "[catalogue]") {
    rehearse_both(catalogue / "retry-storm", "retry_storm", "after the fault");
}

TEST_CASE("noisy-tenant", "[catalogue]") {
    rehearse_both(catalogue / "noisy-tenant", "tenant_starved", "queued past the limit");
}

TEST_CASE("scale-to-zero", "[catalogue]") {
    rehearse_both(catalogue / "scale-to-zero", "cold_start_too_slow", "from the first message to the first done");
}

TEST_CASE("scheduled-peak", "[catalogue]") {
    rehearse_both(catalogue / "scheduled-peak", "capacity_late", "Meanwhile");
}

TEST_CASE("nais-kafka-lag", "[catalogue]") {
    rehearse_both(catalogue / "nais-kafka-lag", "idle_consumers", "on kafka_consumergroup_group_lag");
}

TEST_CASE("custom-metric", "[catalogue]") {
    rehearse_both(catalogue / "custom-metric", "autoscaler_failed", "FailedGetPodsMetric");
}

TEST_CASE("lag-seconds", "[catalogue]") {
    rehearse_both(catalogue / "lag-seconds", "target_grows_with_replicas", "5 × 4 replicas × 1.1 = 22 s");
}

TEST_CASE("no-room-to-scale", "[catalogue]") {
    rehearse_both(catalogue / "no-room-to-scale", "no_room_to_scale", "exceeded quota");
}

TEST_CASE("config-drift", "[catalogue]") {
    rehearse_both(catalogue / "config-drift", "connections_exhausted", "in production");
}

TEST_CASE("no-cpu-request", "[catalogue]") {
    rehearse_both(catalogue / "no-cpu-request", "autoscaler_failed", "FailedGetResourceMetric");
}

TEST_CASE("two-autoscalers", "[catalogue]") {
    rehearse_both(catalogue / "two-autoscalers", "autoscalers_conflict", "keda-hpa-orchestrator and orchestrator");
}

TEST_CASE("pinned-connections", "[catalogue]") {
    rehearse_both(catalogue / "pinned-connections", "load_unbalanced", "Share by pod");
}

TEST_CASE("rebalance-storm", "[catalogue]") {
    rehearse_both(catalogue / "rebalance-storm", "scaling_flaps", "work was paused for");
}

TEST_CASE("job-queue", "[catalogue]") {
    rehearse_both(catalogue / "job-queue", "lag_above_limit", "stands in for the azure-servicebus trigger");
}

TEST_CASE("rows hold with every workload renamed", "[catalogue]") {
    const TemporaryDirectory folder;
    const auto renamed = renamed_catalogue(folder);
    rehearse_both(renamed / "terminating-pods", "connections_exhausted", "Cut checkout's pool");
    rehearse_both(renamed / "retry-storm", "retry_storm", "calls to oracle");
    rehearse_both(renamed / "no-drain", "errors_while_draining", "as checkout-");
}

TEST_CASE("zone-failure", "[catalogue]") {
    rehearse_both(catalogue / "zone-failure", "endpoints_empty", "0 of 3 were left", {"--zones", "a,b,c"});
}
