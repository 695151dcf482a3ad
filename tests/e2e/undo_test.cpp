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
    Duration ends_within = 30s;  ///< Of the run's death.
};

bool throttled(const RunningShop& shop) {
    return shop.api().send({.url = "/api/v1/namespaces/shop/services/model-gateway:http/proxy/ping"}).status == 429;
}

constexpr auto read_database_limit = "select datconnlimit from pg_database where datname = 'shop'";

auto database_shows(const std::string& query, const std::string& value = "300") {
    return [query, value](const RunningShop& shop) {
        try {
            return shop.sql(query) == value;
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
    shop.kubectl({"exec", "postgres-0", "--", "sh", "-c", R"(echo max_connections = 400 >>"$PGDATA/postgresql.conf")"});
    shop.kubectl({"patch", "statefulset", "postgres", "--type=json", "-p",
                  R"([{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["-c", "jit=off"]}])"});
    shop.kubectl({"rollout", "status", "statefulset/postgres"});
}

const std::string restart_form = "shrink_connections: {database: orders, to: 300, form: restart}, for: 5m";
const FaultCase throttle{"throttle: {service: model-gateway, rate: 1/s}, for: 5m", throttled};
const FaultCase live_shrink{"shrink_connections: {database: orders, to: 300}, for: 5m",
                            database_shows(read_database_limit)};
const std::vector<FaultCase> every_fault{
    throttle,
    live_shrink,
    {.settings = "rolling_deploy: {workloads: worker}", .is_active = workers_rolling, .ends_within = 2min},
    {.settings = restart_form, .is_active = database_shows("show max_connections")},
    {restart_form, database_shows("show max_connections"), take_limit_off_command_line},
};

/// A run that has been proved to be in mid-fault.
struct MidFault {
    explicit MidFault(const std::vector<FaultCase>& faults, const Words& flags = {})
        : before(shop.settled_snapshot()), run(shop.run_of(scenario_with(faults), flags)) {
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

TEST_CASE("every fault is undone, however its run dies", "[attached][slow]") {
    const auto fault = GENERATE(from_range(every_fault));
    const std::string death = GENERATE("SIGINT", "SIGKILL", "agent", "gateway-0");
    DYNAMIC_SECTION(fault.settings << ", " << death) {
        fault.prepare(RunningShop::shared());
        // Something must put a gateway in the run, if one is to be lost.
        const bool needs_gateway = death == "gateway-0" && !fault.settings.contains("service:");
        MidFault mid(needs_gateway ? std::vector{fault, throttle} : std::vector{fault});
        if (death.starts_with("SIG")) {
            mid.run.signal(death == "SIGINT" ? SIGINT : SIGKILL);
        } else {
            mid.delete_pod(death);
        }
        CHECK(wait_for([&] { return !fault.is_active(mid.shop); }, fault.ends_within, interruption(), 500ms));
        mid.run.expect_exit(death == "SIGINT" ? 128 + SIGINT : death == "SIGKILL" ? 128 + SIGKILL : 2);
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
    // As `kubectl apply` does, this merges the old selector into the gateway's.
    mid.shop.kubectl(
        {"patch", "service", "model-gateway", "-p", R"({"spec": {"selector": {"app": "model-gateway"}}})"});
    mid.run.expect_exit(2);
    CHECK_THAT(mid.run.output(), ContainsSubstring("Argo CD manages the Service model-gateway") &&
                                     ContainsSubstring("put the Service model-gateway back") &&
                                     ContainsSubstring("to 333, so it was left alone"));
    CHECK(mid.shop.sql(read_database_limit) == "333");
    mid.shop.sql("alter database shop connection limit -1");
    mid.shop.await_snapshot(mid.before);
}

TEST_CASE("a new guardian lifts a limit that shuts its own login out", "[attached][slow]") {
    auto& shop = RunningShop::shared();
    shop.sql("create role owner login password 'owner-secret'; alter database shop owner to owner");
    MidFault mid({{"shrink_connections: {database: orders, to: 1}, for: 5m", database_shows(read_database_limit, "1")}},
                 {"--set", "databases.orders.admin_url=postgres://owner:owner-secret@postgres/shop"});
    mid.run.signal(SIGKILL);
    mid.delete_pod("guardian");
    shop.await_snapshot(mid.before);
}
