#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("--fail-fast ends a run soon after its NO-GO is certain, and undoes its fault", "[alone]") {
    Rehearsal run({small_app("hopeless"), "--fail-fast"});
    run.expect_exit(1);
    INFO(run.output());
    CHECK(text_at(run.check("http_slo"), "/cause") == "errors_above_slo");
    CHECK(text_at(run.check("no_restarts"), "/status") == "inconclusive");
    CHECK_THAT(text_at(run.check("run"), "/summary"), ContainsSubstring("--fail-fast: http_slo had failed"));

    const auto history = run.history();
    const auto& events = history.all<FaultEvent>();
    const auto applied = std::ranges::find(events, FaultStage::applied, &FaultEvent::stage);
    REQUIRE(applied != events.end());
    CHECK(std::ranges::contains(events, FaultStage::reverted, &FaultEvent::stage));
    // The first second of the fault breaks its window.
    CHECK(history.all<RunEnded>().at(0).at < applied->at + 1s + 15s);
}
