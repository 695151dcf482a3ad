#include "support/error.hpp"
#include "tests/unit/checks/expect.hpp"

namespace peakproof {

TEST_CASE("http_slo gives its worst window, not its first") {
    Story story("{http_slo: {load: shoppers, p99: 500ms}}", "", 90s);
    SECTION("of errors") {
        story.during({5s, 7s}, {.failed = 50}), story.during({40s, 50s}, {.failed = 70});
        expect(story, Status::fail, "errors_above_slo", "reached 70% (limit 1%) from 0:05.");
    }
    SECTION("where all failed twice, the one with more requests") {
        story.during({5s, 15s}, {.failed = 100}), story.during({40s, 50s}, {.requests = 300, .failed = 300});
        expect(story, Status::fail, "errors_above_slo", "In the worst window, from 0:40: 3,000 status_500.");
    }
    SECTION("where all were slow twice, the slower") {
        story.during({5s, 15s}, {.latency = 1200ms}), story.during({40s, 50s}, {.latency = 4s});
        expect(story, Status::fail, "latency_above_slo", "p99 reached 4 s (limit 500 ms) from 0:05.");
    }
}

TEST_CASE("the worst window may lie in a fault's allowance") {
    Story story("{http_slo: {load: shoppers, during: {throttle: {errors: 50%, recovers_within: 5s}}}}",
                "faults: [{throttle: {}, for: 10s}]");
    story.fault("throttle", {30s, 40s});
    story.during({5s, 6s}, {.failed = 20}), story.during({30s, 40s}, {.failed = 90});
    expect(story, Status::fail, "errors_above_slo", "In the worst window, from 0:30: 900 status_500.");
}

TEST_CASE("tenant_slo names the tenant that fared worst") {
    Story story("{tenant_slo: {load: shoppers, tenants: [first, second]}}");
    for (const auto& [tag, failed] : {std::pair("first", 1), {"second", 4}}) {
        for (auto at = 0s; at < 60s; at += 1s)
            story.add(at + 1s, LoadWindow{"shoppers", tag, Story::origin + at, 10, 10, 10 - failed, failed});
    }
    expect(story, Status::fail, "errors_above_slo", "for second, errors reached 40%");
}

TEST_CASE("an SLO leaves out its warm-up, and says so") {
    Story story("{http_slo: {load: shoppers, p99: 500ms, warm_up: 20s}}", "faults: [{throttle: {}, for: 10s}]");
    story.during({0s, 20s}, {.failed = 10, .latency = 2s});
    SECTION("all was well after it") {
        story.fault("throttle", {20s, 30s});
        const auto result = expect(story, Status::pass, "",
                                   "Not shown: whether the limits hold in the first 20 s, which warm_up leaves out; "
                                   "200 of its 2,000 requests failed, and p99 was 2 s");
        CHECK(result.exposure->tried == 4000);
    }
    SECTION("the next second counts") {
        story.during({20s, 21s}, {.failed = 11});
        expect(story, Status::fail, "errors_above_slo", "from 0:20");
    }
    SECTION("it may not hide a fault") {
        story.fault("throttle", {19s, 29s});
        expect(story, Status::inconclusive, "warm_up_hides_fault", "throttle began at 0:19");
    }
    SECTION("a failure after it outranks that doubt") {
        story.fault("throttle", {10s, 20s}), story.during({40s, 42s}, {.failed = 50});
        expect(story, Status::fail, "errors_above_slo");
    }
    SECTION("it may not hide the peak") {
        story.during({20s, 60s}, {.requests = 50});
        expect(story, Status::inconclusive, "warm_up_hides_load", "took the busiest part of the load");
    }
}

TEST_CASE("a warm-up that swallows the load is no pass") {
    for (const auto& [length, words] : {std::pair("1h", "took all"), {"60s", "took all"}, {"31s", "left only 29 s"}}) {
        Story story(std::string("{http_slo: {load: shoppers, warm_up: ") + length + "}}");
        expect(story, Status::inconclusive, "warm_up_hides_load", words);
    }
    Story short_of_a_window("{http_slo: {load: shoppers, warm_up: 20s, window: 50s}}");
    expect(short_of_a_window, Status::inconclusive, "warm_up_hides_load", "left only 40 s");
    CHECK_THROWS_AS(Story("{http_slo: {load: shoppers, warm_up: 1500ms}}"), BadInput);
}

TEST_CASE("a tenant's warm-up counts from the start of the whole load") {
    Story story("{tenant_slo: {load: shoppers, tenants: late, warm_up: 10s}}");
    const auto sends = [&](Duration from, Duration fails_until) {
        for (auto at = from; at < 60s; at += 1s) {
            const std::int64_t failed = at < fails_until ? 5 : 0;
            story.add(at + 1s, LoadWindow{"shoppers", "late", Story::origin + at, 10, 10, 10 - failed, failed});
        }
    };
    SECTION("within it") {
        sends(5s, 10s);
        expect(story, Status::pass, "", "25 of its 50 requests failed");
    }
    SECTION("after it") {
        sends(20s, 25s);
        expect(story, Status::fail, "errors_above_slo", "from 0:20");
    }
}

}  // namespace peakproof
