// Flaws inside the pods, which the scenario does not ask about.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a process that is killed for memory, and a pod that ignores SIGTERM, are found unasked", "[inside]") {
    Rehearsal run({source_folder / "tests/e2e/inside", "--variant", "careless", "--cluster", provider()});
    run.expect_exit(1);
    INFO(run.output());
    CHECK(text_at(run.check("no_restarts"), "/cause") == "oom_killed");
    CHECK(text_at(run.check("stops_when_asked"), "/cause") == "sigterm_ignored");
    CHECK_THAT(read_file(run.folder() / "report.html"),
               ContainsSubstring("web: memory") && ContainsSubstring("web: CPU"));
}

TEST_CASE("the load goes on while memory climbs, until a leak has reached its limit", "[alone]") {
    Rehearsal run({source_folder / "tests/e2e/inside", "--variant", "leaking", "--cluster", provider()});
    run.expect_exit(1);
    CHECK_THAT(run.output(), ContainsSubstring("Memory is still climbing"));
    CHECK(text_at(run.check("no_restarts"), "/cause") == "oom_killed");
    CHECK(text_at(run.check("memory_lasts"), "/cause") == "memory_climbing");
}

TEST_CASE("pressure is taken from the pod's own limits, and what it kills is not held against the pod", "[alone]") {
    Rehearsal run({source_folder / "tests/e2e/pressed", "--cluster", provider()});
    run.expect_exit(0);
    INFO(run.output());
    CHECK_THAT(text_at(run.check("no_restarts"), "/summary"), ContainsSubstring("memory pressure killed"));
    const auto history = run.history();
    for (const auto& container : history.all<ContainerStarted>()) CHECK_FALSE(container.name.contains("pressure"));
}
