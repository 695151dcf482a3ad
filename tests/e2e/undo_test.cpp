// No fault outlives its run. The table of faults is in fault_cases.cpp.

#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "support/waiting.hpp"
#include "tests/e2e/fault_cases.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A run that has been proved to be in mid-fault.
struct MidFault {
    explicit MidFault(const std::vector<FaultCase>& faults, const Words& flags = {})
        : before(shop.settled_snapshot()), run(shop.run_of(scenario_with(faults), flags)) {
        run.await_output("Starting the load");
        // Those that end by themselves must be caught first.
        auto pending = faults;
        std::ranges::stable_partition(pending, std::not_fn(&FaultCase::lasts));
        for (const auto& fault : pending) {
            const bool active = wait_for([&] { return fault.is_active(shop); }, 2min, interruption(), 100ms);
            INFO(fault.type << '\n' << run.output());
            REQUIRE(active);
        }
    }

    void delete_pod(const std::string& role) const {
        shop.kubectl({"delete", "pod", "--wait=false", "-l", "peakproof.dev/role=" + role});
    }

    RunningShop& shop = RunningShop::shared();
    json::value before;
    Rehearsal run;
};

std::string model_gateway_pod(const RunningShop& shop) {
    return "/api/v1/namespaces/shop/pods/" +
           shop.kubectl({"get", "pods", "-l", "app=model-gateway", "-o", "jsonpath={.items[0].metadata.name}"}) +
           ":8080";
}

ProgramResult recover() {
    return run_program({{"peakproof", "recover", "--context", "staging", "--namespace", "shop"}});
}

}  // namespace

TEST_CASE("faults are undone when the CLI gets SIGINT or SIGKILL", "[attached]") {
    const int signal = GENERATE(SIGINT, SIGKILL);
    MidFault mid({throttle, live_shrink});
    mid.run.signal(signal);
    mid.run.expect_exit(128 + signal);
    if (signal == SIGINT) {
        CHECK_FALSE(live_shrink.is_active(mid.shop));
        CHECK(value_at(mid.run.verdict(), "/faults/1/reverted") == true);
    }
    mid.shop.await_snapshot(mid.before);
    CHECK(run_program({{"peakproof", "judge", mid.run.folder()}}).exit_code == 2);
}

TEST_CASE("every fault is seen to work, and is undone", "[attached][slow][table]") {
    auto& shop = RunningShop::shared();
    const auto group = every_fault().at(GENERATE(0UZ, 1UZ));
    group.prepare(shop);
    const auto before = shop.settled_snapshot();
    Rehearsal run(shop.run_of(scenario_with(group.faults, "10s")));
    run.await_output("Report:");
    INFO(run.output());
    const auto verdict = run.verdict();
    for (const auto& fault : array_at(verdict, "/faults")) {
        for (const char* stage : {"/applied", "/observed", "/reverted"}) CHECK(value_at(fault, stage) == true);
    }
    CHECK(array_at(verdict, "/faults").size() == group.faults.size());
    CHECK_FALSE(run.output().contains("observer/"));
    shop.await_snapshot(before);
}

TEST_CASE("an eviction waits for its disruption budget", "[attached][slow][table]") {
    auto& shop = RunningShop::shared();
    every_fault().front().prepare(shop);
    shop.settled_snapshot();
    Rehearsal run(shop.run_of(
        scenario_with({{.type = "evict_pods", .settings = "workload: cache, within: 2s", .lasts = false}})));
    run.expect_exit(2);
    CHECK_THAT(run.output(), ContainsSubstring("a disruption budget still kept cache-"));
}

TEST_CASE("every fault is undone, however its run dies", "[attached][slow][table]") {
    const auto group = GENERATE(from_range(every_fault()));
    const std::string death = GENERATE("SIGINT", "SIGKILL", "agent", "gateway-0");
    DYNAMIC_SECTION(group.name << ", " << death) {
        group.prepare(RunningShop::shared());
        MidFault mid(group.faults);
        const auto died = Clock::now();
        const int signal = death == "SIGINT" ? SIGINT : SIGKILL;
        if (death.starts_with("SIG")) {
            mid.run.signal(signal);
        } else {
            mid.delete_pod(death);
        }
        for (const auto& fault : group.faults) {
            INFO(fault.type << '\n' << mid.run.output());
            CHECK(wait_for([&] { return !fault.is_active(mid.shop); }, fault.ends_within - since(died), interruption(),
                           500ms));
        }
        mid.run.expect_exit(death.starts_with("SIG") ? 128 + signal : 2);
        mid.shop.await_snapshot(mid.before);
    }
}

TEST_CASE("a new guardian takes over from a deleted one", "[attached][slow]") {
    MidFault mid({throttle, live_shrink});
    mid.delete_pod("guardian");
    mid.run.signal(SIGKILL);
    const auto served = [&] {
        return mid.shop.kubectl({"get", "--raw", model_gateway_pod(mid.shop) + "/proxy/served"});
    };
    const auto load_stopped = [&] {
        const auto before = served();
        return !wait_for([&] { return served() != before; }, 3s, interruption(), 1s);
    };
    CHECK(wait_for(load_stopped, 30s));
    mid.shop.await_snapshot(mid.before);
}

TEST_CASE("one run at a time, none over leftovers, and recover clears them", "[attached][slow]") {
    MidFault mid({throttle, live_shrink});
    const auto refusal = [&] {
        Rehearsal second(mid.shop.run_of(scenario_with({live_shrink})));
        second.expect_exit(4);
        return second.output();
    };
    CHECK_THAT(refusal(), ContainsSubstring("another run holds"));
    CHECK(recover().exit_code == 3);

    mid.run.signal(SIGKILL);
    mid.shop.kubectl({"delete", "deployment", "--cascade=foreground", "-l", "peakproof.dev/role=guardian"});
    CHECK_THAT(refusal(), ContainsSubstring("peakproof recover"));
    CHECK(live_shrink.is_active(mid.shop));
    CHECK(recover().exit_code == 0);
    CHECK_FALSE(live_shrink.is_active(mid.shop));
    mid.shop.await_snapshot(mid.before);
}

TEST_CASE("someone else's change is reported and left alone, and an early reversal is not a pass", "[attached][slow]") {
    RunningShop::shared().kubectl({"annotate", "service", "model-gateway", "argocd.argoproj.io/tracking-id=shop"});
    MidFault mid({throttle, live_shrink});
    mid.shop.sql("alter database shop connection limit 333");
    // As `kubectl apply` does, this merges the old selector into the gateway's.
    mid.shop.kubectl(
        {"patch", "service", "model-gateway", "-p", R"({"spec": {"selector": {"app": "model-gateway"}}})"});
    mid.run.expect_exit(2);
    CHECK_THAT(mid.run.output(), ContainsSubstring("Argo CD manages the Service model-gateway") &&
                                     ContainsSubstring("put the Service model-gateway back") &&
                                     ContainsSubstring("to 333, so it was left alone"));
    CHECK(database_limit_is("333")(mid.shop));
    mid.shop.sql("alter database shop connection limit -1");
    mid.shop.await_snapshot(mid.before);
}

TEST_CASE("a new guardian lifts a limit that shuts its own login out", "[attached][slow]") {
    auto& shop = RunningShop::shared();
    shop.sql("create role owner login password 'owner-secret'; alter database shop owner to owner");
    MidFault mid({{"shrink_connections", "database: orders, to: 1", database_limit_is("1")}},
                 {"--set", "databases.orders.admin_url=postgres://owner:owner-secret@postgres/shop"});
    mid.run.signal(SIGKILL);
    mid.delete_pod("guardian");
    shop.await_snapshot(mid.before);
}

TEST_CASE("a fault on Kafka's or PostgreSQL's Service strikes the application, and not the observers",
          "[attached][slow][table]") {
    auto& shop = RunningShop::shared();
    const auto before = shop.settled_snapshot();
    Rehearsal run(shop.run_of(R"(
load: {orders: {kafka: {topic: orders}, rate: {hold: 20/s, until: faults_done}}}
faults:
  - {rolling_deploy: {workloads: worker}}
  - {latency: {service: kafka, add: 100ms}, after: rolling_deploy, for: 5s}
  - {black_hole: {service: postgres}, after: latency, for: 6s}
checks: [{kafka_lag: {group: workers, topic: orders, max: 60s}}]
)"));
    run.expect_exit(0);
    CHECK(run.check("kafka_lag").at_pointer("/evidence/peak_s").to_number<double>() > 4);
    shop.await_snapshot(before);
}
