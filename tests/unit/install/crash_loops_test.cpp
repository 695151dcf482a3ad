#include "harness/conductor/crash_loops.hpp"

#include <catch2/catch_test_macros.hpp>

using namespace peakproof;
using enum CrashLoops::Pending;

namespace {

std::vector<PodState> dead_after(std::int64_t restarts) {
    return {{.name = "api-1", .uid = "1", .restarts = restarts, .down = true}};
}

std::vector<PodState> up_after(std::int64_t restarts) {
    return {{.name = "api-1", .uid = "1", .ready = true, .restarts = restarts}};
}

}  // namespace

TEST_CASE("a third crash is hopeless, unless something that the pod may need is under way") {
    CrashLoops crashes;
    crashes.see(dead_after(0), 0, 5s);
    crashes.see(dead_after(1), 0, 6s);
    CHECK_FALSE(crashes.hopeless(nothing));
    crashes.see(dead_after(2), 0, 17s);
    CHECK(crashes.hopeless(nothing));
    CHECK_FALSE(crashes.hopeless(workloads));
    crashes.see(dead_after(4), 0, 80s);
    CHECK(crashes.hopeless(workloads));
    CHECK_FALSE(crashes.hopeless(job));
}

TEST_CASE("a pod that crashed during a migration gets one more start after it") {
    CrashLoops crashes;
    crashes.see(dead_after(0), 0, 5s);
    crashes.see(dead_after(3), 1, 50s);
    crashes.see(dead_after(3), 1, 70s);
    CHECK_FALSE(crashes.hopeless(nothing));
    crashes.see(dead_after(4), 1, 80s);
    CHECK(crashes.hopeless(nothing));
}

TEST_CASE("a pod that has crashed must stay up, but restarts from before the run do not count") {
    CrashLoops crashes;
    crashes.see(up_after(7), 0, 5s);
    CHECK(crashes.unsteady(5s).empty());
    crashes.see(up_after(8), 0, 9s);
    CHECK(crashes.unsteady(20s) == "the pod api-1 has crashed, and has yet to stay up");
    CHECK(crashes.unsteady(25s).empty());
}
