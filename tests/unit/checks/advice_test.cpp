#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "tests/unit/checks/expect.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A workload of a story whose database has 100 usable connections.
struct PoolClient {
    std::string name = "web";
    std::int64_t pods = 4;
    std::int64_t processes = 3;
    std::int64_t pool = 5;
    std::int64_t overflow = 10;
    std::optional<std::int64_t> held;  ///< Full pools, if unset.

    std::int64_t full() const { return processes * (pool + overflow); }
};

Story with_pools(const std::string& checks, const std::vector<PoolClient>& clients) {
    Story story(checks);
    story.limit(-10s, 130);
    PredictedBudget budget{"orders", 100, 0, 0, 0};
    Rehearsed rehearsed;
    for (const auto& client : clients) {
        story.workload(-10s, client.pods, false, client.name);
        for (int pod = 0; pod < client.pods; ++pod)
            story.pod({.pool = client.held.value_or(client.full()), .workload = client.name});
        const auto state = [&](Setting setting, const char* key, std::int64_t value, std::int64_t line) {
            story.add(-20s,
                      StatedSetting{client.name, "main", setting, std::to_string(value), {key, "k8s.yaml", line}});
        };
        state(Setting::processes, "WEB_CONCURRENCY", client.processes, 6);
        state(Setting::pool_size, "DB_POOL_SIZE", client.pool, 7);
        state(Setting::pool_overflow, "DB_MAX_OVERFLOW", client.overflow, 8);
        budget.workloads.push_back({client.name, client.full(), client.pods, client.pods + 1, 2 * client.pods});
        *budget.surge += (client.pods + 1) * client.full();
        rehearsed.workloads.insert(client.name);
    }
    budget.stated = budget.surge;
    story.add(-20s, budget);
    story.add(-20s, rehearsed);
    return story;
}

constexpr auto connections_check = "{db_connections: {database: orders}}";

CheckResult connections_of(const std::vector<PoolClient>& clients) {
    auto checks = with_pools(connections_check, clients).judge().checks;
    return *std::ranges::find(checks, "db_connections", &CheckResult::type);
}

void hold_more(Story& story, Duration at, const std::vector<std::string>& addresses, std::int64_t count) {
    for (const auto& address : addresses)
        story.add(at, ConnectionsChanged{"orders", true, {{address, "shop", "", "shop", count}}});
}

}  // namespace

TEST_CASE("pool advice is for one process, and names the settings") {
    const auto result = connections_of({{}});
    CHECK(
        result.fix.starts_with("Cut web's DB_POOL_SIZE from 5 to at most 3 (k8s.yaml:7). "
                               "Cut web's DB_MAX_OVERFLOW from 10 to 0 (k8s.yaml:8). "
                               "Full pools then take web 8 pods × 3 processes × 3 = 72 of 100 usable."));
    CHECK(std::ranges::contains(result.details, "A pod of web may open 3 processes × (5 + 10 overflow) = 45."));
    CHECK(result.evidence.at("safe_pool") == 11);
    CHECK(connections_of({{.pool = 2}})
              .fix.starts_with("Cut web's DB_MAX_OVERFLOW from 10 to at most 1 (k8s.yaml:8), or put PgBouncer"));
}

TEST_CASE("pools that follow the advice fit, in a slow rollout of any client too") {
    const PoolClient worker{"worker", 2, 4, GENERATE(1, 20), 0, GENERATE(std::optional<std::int64_t>(), 1)};
    std::vector<PoolClient> clients{{.processes = GENERATE(2, 3), .pool = GENERATE(5, 30)}, worker};
    const auto result = connections_of(clients);
    INFO(result.fix);
    REQUIRE(result.status == Status::fail);
    for (const auto& fix : result.fixes) {
        REQUIRE((fix.object && fix.to));
        auto& client = *std::ranges::find(clients, fix.object->name, &PoolClient::name);
        (fix.setting == Setting::pool_size ? client.pool : client.overflow) = std::get<std::int64_t>(*fix.to);
        CHECK(client.pool > 0);
    }
    for (auto& client : clients) client.held.reset();
    CHECK(with_pools(connections_check, clients).judge().decision == Decision::go);
    const auto at_rest = (4 * clients[0].full()) + (2 * clients[1].full());
    CHECK(at_rest + std::max(4 * clients[0].full(), 2 * clients[1].full()) <= 95);
}

TEST_CASE("pool advice says when no setting will do") {
    CHECK_THAT(connections_of({{.processes = 16}}).fix,
               ContainsSubstring("No pool is small enough, as pools of one would take web 8 pods × 16 processes × 1"));
    const auto result = connections_of({{.processes = 1, .overflow = 0, .held = 30}});
    CHECK_THAT(result.fix,
               ContainsSubstring("Have each pod of web open at most 11 connections in all, in place of 30"));
    CHECK_FALSE(result.fixes.at(0).setting);
}

TEST_CASE("pool advice goes by the manifests where a gateway hides whose the sessions are") {
    auto story = with_pools(connections_check, {{.held = 0}});
    hold_more(story, 20s, {"10.9.9.9"}, 110);
    expect(story, Status::fail, "connections_exhausted", "Cut web's DB_POOL_SIZE from 5 to at most 3 (k8s.yaml:7).");
}

TEST_CASE("pools_fit gives the cut itself") {
    auto story = with_pools("{pools_fit: {}}", {{.held = 2}});
    const auto result =
        expect(story, Status::inconclusive, "pools_unfilled", "web 5 pods × 3 processes × (5 + 10 overflow)");
    CHECK(result.fix.starts_with("Cut web's DB_POOL_SIZE from 5 to at most 3 (k8s.yaml:7). Cut web's DB_MAX_OVERFLOW"));
}

TEST_CASE("db_connections names what made the count grow") {
    Story story(connections_check, "faults: [{name: slow-db, at: 20s, for: 30s, throttle: {}}]");
    story.limit(-10s, 130);
    story.workload(-10s, 2), story.autoscaler(-10s, 2, 3, 2);
    story.pod({.pool = 4, .ip = "10.1.0.1"}), story.pod({.pool = 4, .ip = "10.1.0.2"});
    story.fault("slow-db", {20s, 50s});
    const auto scale_out = [&](Duration at, Duration ready) {
        story.workload(at, 3);
        story.pod({.started = at, .ready = ready, .ip = "10.1.0.3"});
    };
    std::string words;
    SECTION("a fault, and not the HPA before it") {
        const Duration scaled = GENERATE(7s, 17s);
        scale_out(scaled, scaled + 1s), hold_more(story, scaled + 1s, {"10.1.0.3"}, 4);
        hold_more(story, 22s, {"10.1.0.1", "10.1.0.2", "10.1.0.3"}, 40);
        words = "at 0:22, as each pod of web went from 4 to 40 connections while slow-db was in force";
    }
    SECTION("the HPA, where the pools were full already, however slowly the pod starts") {
        hold_more(story, 22s, {"10.1.0.1", "10.1.0.2"}, 40);
        scale_out(GENERATE(25s, 44s), 46s), hold_more(story, 45s, {"10.1.0.3"}, 40);
        words = "at 0:45, as the HPA took web from 2 to 3 pods";
    }
    SECTION("no fault that came after the growth") {
        hold_more(story, 15s, {"10.1.0.1", "10.1.0.2"}, 60);
        words = "at 0:15, as each pod of web went from 4 to 60 connections;";
    }
    SECTION("sessions that are no pod's") {
        hold_more(story, 30s, {"10.9.9.9"}, 99);
        words = "at 0:30, as untraced sessions went from 0 to 99 while slow-db was in force";
    }
    expect(story, Status::fail, "connections_exhausted", words);
}

TEST_CASE("a fix names the place of its setting, unless that could be another") {
    Story story("{no_restarts: {workloads: web}}");
    story.workload(-10s, 1);
    const auto pod = story.pod({});
    story.add(
        20s,
        PodState{.name = pod, .uid = pod, .workload = "web", .started = true, .restarts = 1, .trouble = "OOMKilled"});
    const auto limit = [&](const std::string& container, std::int64_t line) {
        story.add(-20s, StatedSetting{"web", container, Setting::memory_limit, "128Mi", {"", "web.yaml", line}});
    };
    limit("main", 30);
    SECTION("with one container") {
        expect(story, Status::fail, "oom_killed", "raise that. web's memory limit of 128Mi is set at web.yaml:30.");
    }
    SECTION("with two, of which one is known to have died") {
        limit("proxy", 40);
        story.add(-5s, ContainerStarted{"proxy-id", pod, "web", "proxy"});
        story.add(20s, ContainerEnded{"proxy-id", 137, "OOMKilled"});
        expect(story, Status::fail, "oom_killed", "web.yaml:40");
    }
    SECTION("with two") {
        limit("proxy", 40);
        CHECK_FALSE(expect(story, Status::fail, "oom_killed").fix.contains("web.yaml"));
    }
}

TEST_CASE("a fix of an autoscaler is placed by the workload that it scales") {
    Story story("{endpoints_ready: {service: web, at_least: 3}}");
    story.workload(-10s, 1), story.pod({});
    story.add(-10s, AutoscalerState{"keda-hpa-web", "web", 1, 4, 1, 1});
    story.add(-20s, Rehearsed{{"web"}});
    story.add(-20s,
              StatedSetting{"web", "", Setting::min_replicas, "1", {"minReplicaCount", "chart/templates/keda.yaml"}});
    expect(story, Status::fail, "capacity_late", "minReplicaCount of 1 is set in chart/templates/keda.yaml.");
}
