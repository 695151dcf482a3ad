// No fault outlives its run. A new fault joins the table here.

#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "support/process.hpp"
#include "support/waiting.hpp"
#include "tests/e2e/running_shop.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

struct FaultCase {
    std::string settings;
    std::function<bool(const RunningShop&)> is_active;
    std::function<void(const RunningShop&)> prepare = [](const RunningShop&) {};
};

bool throttled(const RunningShop& shop) {
    return shop.api().send({.url = "/api/v1/namespaces/shop/services/model-gateway:http/proxy/ping"}).status == 429;
}

auto database_shows(const std::string& query) {
    return [query](const RunningShop& shop) {
        try {
            return shop.sql(query) == "300";
        } catch (const std::runtime_error&) {
            return false;
        }
    };
}

bool workers_rolling(const RunningShop& shop) {
    const auto status = shop.api().get("/apis/apps/v1/namespaces/shop/deployments/worker");
    return integer_at(status, "/status/updatedReplicas") < integer_at(status, "/status/replicas");
}

void take_limit_off_command_line(const RunningShop& shop) {
    shop.sql("alter system set max_connections = 400");
    shop.kubectl({"patch", "statefulset", "postgres", "--type=json", "-p",
                  R"([{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["-c", "jit=off"]}])"});
    shop.kubectl({"rollout", "status", "statefulset/postgres"});
}

const std::string restart_form = "shrink_connections: {database: orders, to: 300, form: restart}, for: 5m";
const FaultCase throttle{"throttle: {service: model-gateway, rate: 1/s}, for: 5m", throttled};
const FaultCase live_shrink{"shrink_connections: {database: orders, to: 300}, for: 5m",
                            database_shows("select datconnlimit from pg_database where datname = 'shop'")};
const std::vector<FaultCase> every_fault{
    throttle,
    live_shrink,
    {"rolling_deploy: {workloads: worker}", workers_rolling},
    {restart_form, database_shows("show max_connections")},
    {restart_form, database_shows("show max_connections"), take_limit_off_command_line},
};

/// A run that has been proved to be in mid-fault.
struct MidFault {
    explicit MidFault(const std::vector<FaultCase>& faults)
        : before(shop.settled_snapshot()), run(shop.run_of(scenario_with(faults))) {
        run.await_output("Starting the load");
        for (const auto& fault : faults) {
            const bool active = wait_for([&] { return fault.is_active(shop); }, 2min, interruption(), 200ms);
            INFO(run.output());
            REQUIRE(active);
        }
    }

    static std::string scenario_with(const std::vector<FaultCase>& faults) {
        std::string text = R"(
abort_when: {errors: 100%}
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 20/s, until: faults_done}]}}
checks: [{http_slo: {load: models, p99: 4s, errors: 100%, shed: 100%}}]
faults:
)";
        for (const auto& fault : faults) text += fmt::format("  - {{{}}}\n", fault.settings);
        return text;
    }

    void delete_pod(const std::string& role) const {
        shop.kubectl({"delete", "pod", "--wait=false", "-l", "peakproof.dev/role=" + role});
    }

    RunningShop& shop = RunningShop::shared();
    json::value before;
    Rehearsal run;
};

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

TEST_CASE("every fault is undone, however its run dies", "[attached][slow]") {
    const auto fault = GENERATE(from_range(every_fault));
    const std::string death = GENERATE("SIGINT", "SIGKILL", "agent", "gateway-0");
    if (death == "gateway-0" && fault.settings != throttle.settings) return;
    INFO(fault.settings << ", " << death);
    fault.prepare(RunningShop::shared());

    MidFault mid({fault});
    if (death.starts_with("SIG")) {
        const int signal = death == "SIGINT" ? SIGINT : SIGKILL;
        mid.run.signal(signal);
        mid.run.expect_exit(128 + signal);
    } else {
        mid.delete_pod(death);
        mid.run.expect_exit(2);
    }
    mid.shop.await_snapshot(mid.before);
    CHECK(wait_for([&] { return !fault.is_active(mid.shop); }, 2min));
}

TEST_CASE("a new guardian takes over from a deleted one", "[attached][slow]") {
    MidFault mid({throttle, live_shrink});
    mid.delete_pod("guardian");
    mid.run.signal(SIGKILL);
    mid.shop.await_snapshot(mid.before);
}

TEST_CASE("one run at a time, none over leftovers, and recover clears them", "[attached][slow]") {
    MidFault mid({throttle, live_shrink});
    const auto refusal = [&] {
        Rehearsal second(mid.shop.run_of(MidFault::scenario_with({live_shrink})));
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
    mid.shop.kubectl({"set", "selector", "service", "model-gateway", "app=model-gateway"});
    mid.run.expect_exit(2);
    CHECK_THAT(mid.run.output(), ContainsSubstring("Argo CD manages the Service model-gateway") &&
                                     ContainsSubstring("put the Service model-gateway back") &&
                                     ContainsSubstring("to 333, so it was left alone"));
    CHECK(mid.shop.sql("select datconnlimit from pg_database where datname = 'shop'") == "333");
    mid.shop.sql("alter database shop connection limit -1");
    mid.shop.await_snapshot(mid.before);
}
