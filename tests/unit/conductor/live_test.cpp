#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/conductor/live_figures.hpp"
#include "harness/conductor/live_view.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

using Lines = std::vector<std::string>;

// The first second of a load of one minute.
struct Watched {
    Watched() {
        scenario.load["users"].plan.stages.emplace_back().length = 60s;
        LoadWindow window{.load = "users", .start = 0s, .scheduled = 100, .ok = 100};
        window.latency.record(1ms, 100);
        add(PhaseBegan{Phase::load});
        add(window);
    }

    void add(Event event) { latest.apply({.event = std::move(event)}); }
    Lines lines(Duration now) const { return live_lines(scenario, latest, now); }

    Scenario scenario;
    Latest latest;
};

}  // namespace

TEST_CASE("the live view gives the first second's whole rate, and dates figures that a stall has left behind") {
    const Watched run;
    CHECK(run.lines(2s) == Lines{"load 0:02, 0:58 left", "users 100/s, p99 1 ms"});
    CHECK(run.lines(9s).at(1) == "users 100/s, p99 1 ms (as of 0:01)");
}

TEST_CASE("live lag is an age, as its limit is, and unknown where it could not be read") {
    Watched run;
    run.add(LagSample{"workers", "orders", {{0, 10, 0, 40, 3s}, {1, 5, 0, 5, 0s}}});
    CHECK(run.lines(2s).back() == "workers lag on orders 3 s, 30 messages");
    CHECK_THAT(live_metrics(run.latest), ContainsSubstring("peakproof_lag_seconds{consumer=\"workers/orders\"} 3\n"));
    run.add(LagSample{"workers", "orders", {{0, 10, 0, 40, std::nullopt}}});
    CHECK(run.lines(2s).back() == "workers lag on orders unknown, 30 messages");
    CHECK_THAT(live_metrics(run.latest), !ContainsSubstring("lag_seconds"));
}

TEST_CASE("metrics give the time left, use only Prometheus' escapes, and drop a load that has ended") {
    Watched run;
    run.add(FaultEvent{"a\tb\x01\\\xff", FaultStage::applied});
    CHECK_THAT(live_metrics(run.latest, time_left(run.scenario, run.latest, 2s)),
               ContainsSubstring("\npeakproof_load_left_seconds 58\n") &&
                   ContainsSubstring("# HELP peakproof_fault_active ") &&
                   ContainsSubstring("{fault=\"a b\\\\\uFFFD\"} 1\n") && ContainsSubstring("{load=\"users\"} 100\n"));
    run.add(LoadEnded{"users", true});
    CHECK_THAT(live_metrics(run.latest), !ContainsSubstring("users"));
}

TEST_CASE("a panel that is too tall says what it leaves out") {
    CHECK(fit_panel({"a", "b", "c"}, 3) == Lines{"a", "b", "c"});
    CHECK(fit_panel({"a", "b", "c", "d"}, 3) == Lines{"a", "b", "and 2 more"});
}
