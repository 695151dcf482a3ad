#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("numbered messages survive a rolling deploy, unless the workers drop some", "[shared][cores]") {
    const std::string scenario = source_folder / "tests/e2e/numbered/scenario.yaml";
    auto sound = Rehearsal::on_shared_cluster({scenario});
    auto dropping = Rehearsal::on_shared_cluster({scenario, "--set", "drop_share=25%"});
    sound.expect_exit(0);
    CHECK(integer_at(sound.check("nothing_lost"), "/evidence/acknowledged") ==
          integer_at(sound.verdict(), "/load/0/ok"));
    CHECK(integer_at(sound.check("redis_memory"), "/evidence/limit_bytes") == 16 << 20);

    dropping.expect_exit(1);
    // A worker drops every fourth offset of each partition.
    std::int64_t dropped = 0;
    const auto history = dropping.history();
    for (const auto& partition : history.all<LagSample>().back().partitions) dropped += partition.end / 4;
    CHECK(text_at(dropping.check("nothing_lost"), "/cause") == "messages_lost");
    CHECK(integer_at(dropping.check("nothing_lost"), "/evidence/missing") == dropped);
    CHECK_THAT(dropping.output(), ContainsSubstring(format_count(dropped) + " of "));
}
