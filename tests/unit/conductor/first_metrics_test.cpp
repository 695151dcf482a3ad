#include "harness/conductor/first_metrics.hpp"

#include <catch2/catch_test_macros.hpp>

using namespace peakproof;

namespace {

/// One Ready pod that requests 100m, under an autoscaler that aims for 50%, and a database that is not scaled.
struct StartedSystem {
    Latest latest;
    CgroupLooks before{{"a", {{.cpu = 3s}, 10s}}};
    CgroupLooks now{{"a", {{.cpu = 3020ms, .working_set = 4096}, 11s}}};

    StartedSystem() {
        add(WorkloadState{.name = "api", .desired = 1, .ready = 1});
        add(AutoscalerState{.workload = "api", .min = 1, .max = 4, .metrics = {{"cpu", {}, 50}}});
        add(PodState{.name = "api-1", .uid = "1", .workload = "api", .ready = true});
        add(ContainerStarted{"a", "api-1", "api", "app", 0.1});
        add(ContainerStarted{"d", "db-0", "db", "postgres", 0.1});
    }
    void add(Event event) { latest.apply({.event = std::move(event)}); }
    auto readings() const { return first_readings(latest, before, now, "shop"); }
};

}  // namespace

TEST_CASE("quiet pods under a CPU autoscaler get first readings") {
    const auto readings = StartedSystem().readings();
    REQUIRE(readings.size() == 1);
    CHECK(readings[0].name_space == "shop");
    CHECK(readings[0].pod == "api-1");
    CHECK(readings[0].container == "app");
    CHECK(readings[0].cpu - readings[0].cpu_before == 20ms);
    CHECK(readings[0].over == 1s);
    CHECK(readings[0].working_set == 4096);
}

TEST_CASE("no first readings are given where they could mislead an autoscaler") {
    StartedSystem system;
    SECTION("a pod that is still busy") {
        system.now["a"].counters.cpu = 3030ms;
    }
    SECTION("a target in cores, which a percentage would overstate") {
        system.add(AutoscalerState{.workload = "api", .min = 1, .max = 4, .metrics = {{"cpu", {}, 0.03}}});
    }
    SECTION("a sidecar that was not read") {
        system.add(ContainerStarted{"b", "api-1", "api", "proxy", 0.1});
    }
    SECTION("no new look") {
        system.now = system.before;
    }
    SECTION("a pod that is not Ready") {
        system.add(WorkloadState{.name = "api", .desired = 2, .ready = 1});
    }
    SECTION("fewer pods than the minimum") {
        system.add(AutoscalerState{.workload = "api", .min = 2, .max = 4, .metrics = {{"cpu", {}, 50}}});
    }
    CHECK(system.readings().empty());
}
