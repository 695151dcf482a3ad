// `peakproof fix` on the catalogue: from recorded runs with no cluster, and then with real reruns.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "tests/e2e/rehearsal.hpp"

namespace peakproof::e2e {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string peakproof_program = PEAKPROOF_PROGRAM_DIR "/peakproof";
const fs::path recorded_runs = source_folder / "tests/e2e/broken_runs";

/// A copy of the catalogue, which is the current folder while this lives.
struct Checkout {
    Checkout() { fs::copy(source_folder / "scenarios", "scenarios", fs::copy_options::recursive); }

    static ProgramResult fix_unrehearsed(const std::string& row, const Words& more = {"--variant", "broken"},
                                         const std::string& run = {}) {
        Words command{peakproof_program,
                      "fix",
                      "scenarios/" + row,
                      "--from",
                      recorded_runs / (run.empty() ? row : run),
                      "--reruns",
                      "0",
                      "--out",
                      "out"};
        command.append_range(more);
        command.append_range(shared_cluster_flags());
        return run_program({command});
    }

    static json::value account(const fs::path& out = "out") { return json::parse(read_file(out / "fix.json")); }
    static int apply(const fs::path& out = "out") {
        return run_program({{"patch", "-p1", "-i", out / "fix.patch"}}).exit_code;
    }

    TemporaryDirectory folder;
    CurrentFolder current{folder.path()};
};

std::string changes_in(const json::value& account) {
    std::string words;
    for (const auto& change : account.at("changes").as_array())
        words += (words.empty() ? "" : "; ") + text_at(change, "/setting") + ": " + text_at(change, "/to");
    return words;
}

using Rows = std::vector<std::pair<std::string, std::string>>;

/// Each row, and what its first patch changes.
const Rows patched_rows{
    {"autoscaler-maximum", "orchestrator's maxReplicas: 7"},
    {"autoscaler-tolerance", "orchestrator's autoscaler target: 47"},
    {"cache-evicts-state", "state's maxmemory policy: noeviction"},
    {"cache-unbounded", "cache's maxmemory: 24mb"},
    {"config-drift", "orchestrator's DB_POOL_SIZE: 5"},
    {"cpu-limit", "orchestrator's CPU limit: 250m"},
    {"estate", "estate-broken-plans/planner's DB_POOL_SIZE: 9"},
    {"few-threads", "orchestrator's CONCURRENCY: 5"},
    {"job-queue", "jobs's maxReplicaCount: 4"},
    {"lag-seconds", "worker's autoscaler target type: Value"},
    {"liveness-on-database", "orchestrator's livenessProbe: a TCP connection to port 8080"},
    {"nais-kafka-lag", "orders's partitions: 8"},
    {"no-cpu-request", "orchestrator's CPU request in the container sidecar: 5m"},
    {"no-drain", "orchestrator's preStop hook: 5 s"},
    {"no-room-to-scale", "the quota shop's pods: 12"},
    {"readiness-on-gateway",
     "orchestrator's readinessProbe: GET /healthz on port 8080; orchestrator's startupProbe: GET /ready/gateway on "
     "port 8080, for up to 300 s"},
    {"rebalance-storm", "worker's scale down window: 50 s"},
    {"scheduled-peak", "orchestrator's minReplicaCount: 6"},
    {"slow-start", "orchestrator's startupProbe: GET /healthz on port 8080, for up to 60 s"},
    {"small-pool", "orchestrator's DB_POOL_SIZE: 5"},
    {"sticky-sessions", "the Service orchestrator's sessionAffinity: None"},
    {"terminating-pods", "orchestrator's DB_POOL_SIZE: 6"},
    {"two-autoscalers", "the HorizontalPodAutoscaler orchestrator: "},
    {"worker-ceiling", "worker's maxReplicas: 9"},
};

/// Each row, and a part of what its developer is told.
const Rows declined_rows{
    {"client-per-request", "Make one client for the process"},
    {"cold-pods", "Warm a pod up before it reports Ready"},
    {"custom-metric", "Mend what the HPA names"},
    {"gateway-failover", "Give the client's connections a lifetime"},
    {"held-connection", "End the transaction before calling another service"},
    {"hot-key", "Give the messages keys that spread"},
    {"hot-row", "Shorten the transactions that hold those locks"},
    {"lying-readiness", "The readiness probe (/ping) passes before the pod can"},
    {"noisy-tenant", "Give each tenant a token bucket"},
    {"pinned-connections", "A Service balances connections"},
    {"pinned-grpc", "A Service balances connections"},
    {"retry-storm", "Bound the retries"},
    {"scale-to-zero", "Shorten the pods' start-up or the polling interval"},
    {"slow-dependency", "Make model-gateway faster"},
    {"slow-query", "Find the slow or repeated queries"},
};

}  // namespace

TEST_CASE_METHOD(Checkout, "fix changes what a recorded run calls for, and does not claim a patch that it never ran",
                 "[commands]") {
    const auto& [row, changes] = GENERATE(from_range(patched_rows));
    const auto result = fix_unrehearsed(row, {"--variant", "broken", "--write"});
    INFO(row << '\n' << result.errors << result.output);
    REQUIRE(result.exit_code == 1);
    CHECK(changes_in(account()) == changes);
    CHECK(account().at("proved") == false);
    for (const auto* file : {"out/fix.patch", "out/fix.md"})
        CHECK_THAT(read_file(file), ContainsSubstring("NOT PROVED"));
    CHECK(run_program({{"diff", "-r", "scenarios", source_folder / "scenarios"}}).exit_code == 0);
    CHECK(apply() == 0);
    CHECK(run_program({{peakproof_program, "validate", "scenarios/" + row, "--variant", "broken"}}).exit_code == 0);
}

TEST_CASE_METHOD(Checkout, "fix leaves a flaw in the code to a developer", "[commands]") {
    const auto& [row, advice] = GENERATE(from_range(declined_rows));
    const auto result = fix_unrehearsed(row);
    INFO(row << '\n' << result.errors << result.output);
    REQUIRE(result.exit_code == 1);
    CHECK_FALSE(fs::exists("out/fix.patch"));
    CHECK_THAT(text_at(account(), "/left/0/advice"), ContainsSubstring(advice));
}

TEST_CASE_METHOD(Checkout, "fix refuses to begin from a run of another rehearsal", "[commands]") {
    const auto refusal = [](const ProgramResult& result) {
        CHECK(result.exit_code == 3);
        CHECK_FALSE(fs::exists("out"));
        return result.errors;
    };
    CHECK_THAT(refusal(fix_unrehearsed("no-drain", {})), ContainsSubstring("had --variant broken"));
    CHECK_THAT(refusal(fix_unrehearsed("no-drain", {"--variant", "broken"}, "slow-start")),
               ContainsSubstring("`name`"));
    CHECK_THAT(refusal(fix_unrehearsed("no-drain", {"--variant", "broken", "--set", "checks.http_slo.p99=9s"})),
               ContainsSubstring("`checks`"));
    CHECK_THAT(refusal(fix_unrehearsed("no-drain", {"--variant", "broken", "--set", "ready_within=9m"})),
               ContainsSubstring("`ready_within`"));
}

TEST_CASE_METHOD(Checkout, "fix takes each row whose flaw is in the manifests to a proved GO", "[fix]") {
    const auto row = GENERATE(from_range(patched_rows)).first;
    auto fix =
        Rehearsal::on_shared_cluster({"scenarios/" + row, "--variant", "broken", "--reruns", "2", "--write"}, "fix");
    fix.expect_exit(0);
    INFO(fix.output());
    const auto told = account(fix.folder());
    CHECK(told.at("proved") == true);
    const auto last = fix.folder() / told.at("runs").as_array().back().as_string().c_str();
    CHECK(text_at(json::parse(read_file(last / "verdict.json")), "/verdict") == "go");
    // The files are now what the patch makes of them.
    CHECK(run_program({{"patch", "-p1", "--reverse", "--dry-run", "-i", fix.folder() / "fix.patch"}}).exit_code == 0);
}

}  // namespace peakproof::e2e
