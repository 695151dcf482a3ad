#include "tests/unit/checks/expect.hpp"

using namespace peakproof;

namespace {

const std::string by_gauges = "completed: {sql: done, database: orders}, backlog: {sql: waiting, database: orders}";

}  // namespace

TEST_CASE("downstream_rate") {
    Story story("{downstream_rate: {workload: web, max: 400/s, " + by_gauges + "}}");
    const auto work = [&](std::int64_t workers, std::int64_t most, double waiting = 5000) {
        story.gauge("waiting", [=](double) { return waiting; });
        story.workload(-10s, workers), story.autoscaler(-10s, workers, most, workers);
        story.gauge("done", [=](double second) { return 40 * static_cast<double>(workers) * second; });
    };
    SECTION("passes at its ceiling") {
        work(10, 10), expect(story, Status::pass);
    }
    SECTION("does not judge workers that had too little to do") {
        work(2, 2, 3), expect(story, Status::inconclusive, "no_backlog_seen");
    }
    SECTION("gives the safe worker count") {
        work(16, 16),
            expect(story, Status::fail, "ceiling_exceeded", "640/s (limit 400/s); at 40/s each, 10 workers are safe");
    }
    SECTION("does not pass below a maximum that would not be safe") {
        work(5, 16), expect(story, Status::inconclusive, "maximum_untested");
    }
}

TEST_CASE("work that is done but not yet committed is no backlog") {
    Story story("{downstream_rate: {workload: web, max: 400/s, group: workers, topic: orders}}", kafka_keys);
    story.watched["lag/workers/orders"] = {-5s, 100s};
    story.workload(-10s, 4), story.autoscaler(-10s, 4, 4, 4);
    // Four consumers keep up with 25 a second each, and commit every 5 s, out of step.
    for (std::int64_t second = 5; second <= 60; ++second) {
        LagSample sample{"workers", "orders"};
        for (std::int32_t index = 0; index < 4; ++index)
            sample.partitions.push_back(
                {.partition = index, .committed = 25 * (second - ((second + index) % 5)), .end = 25 * second});
        story.add(std::chrono::seconds(second), sample);
    }
    expect(story, Status::inconclusive, "no_backlog_seen");
}

TEST_CASE("pods_add_throughput") {
    Story story("{pods_add_throughput: {workload: web, " + by_gauges + "}}");
    story.workload(-10s, 2), story.workload(30s, 6);
    const auto work = [&](double later_rate, double waiting) {
        story.gauge("done", [=](double second) {
            return 100 * std::min(second, 30.0) + later_rate * std::max(0.0, second - 30);
        });
        story.gauge("waiting", [=](double second) { return second < 60 ? waiting : 0; });
    };
    SECTION("passes") {
        work(300, 5000), expect(story, Status::pass, "", "2 pods did 100/s, and 6 did 300/s");
    }
    SECTION("fails on a flat rate") {
        work(110, 5000), expect(story, Status::fail, "no_added_throughput");
    }
    SECTION("unless there was no more to do") {
        work(110, 3), expect(story, Status::inconclusive, "nothing_to_compare");
    }
}

TEST_CASE("pods_add_throughput counts consumers against partitions") {
    Story story("{pods_add_throughput: {workload: web, group: workers, topic: orders}}", kafka_keys);
    story.consume(50);
    story.workload(-10s, 2), story.workload(15s, 5);
    expect(story, Status::fail, "idle_consumers", "5 pods for 2 partitions, so 3 sat idle");
}

TEST_CASE("scales_from_zero") {
    Story story("{scales_from_zero: {workload: web, within: 10s, returns_within: 10s, " + by_gauges + "}}");
    const auto done_at = [&](double done) {
        story.gauge("waiting", [=](double second) { return second >= 5 && second < done ? 1 : 0; });
        story.gauge("done", [=](double second) { return second >= done ? 1 : 0; });
    };
    SECTION("needs to start at zero") {
        story.workload(-10s, 1), done_at(10), expect(story, Status::inconclusive, "not_from_zero");
    }
    SECTION("from zero") {
        story.workload(-10s, 0), story.workload(7s, 1);
        SECTION("passes") {
            done_at(15), story.workload(25s, 0), expect(story, Status::pass, "", "took 10 s");
        }
        SECTION("fails on a slow start") {
            done_at(16), story.workload(25s, 0), expect(story, Status::fail, "cold_start_too_slow");
        }
        SECTION("does not pass with work left behind") {
            story.gauge("waiting", [](double second) { return second >= 5 ? 1 : 0; });
            story.gauge("done", [](double second) { return second >= 10 ? 1 : 0; });
            story.workload(25s, 0), expect(story, Status::inconclusive, "backlog_not_drained");
        }
        SECTION("fails on staying up") {
            done_at(15), expect(story, Status::fail, "did_not_return_to_zero");
        }
    }
}

TEST_CASE("two servers on one host do not share a figure") {
    const std::string first = "{expression: {promql: up, prometheus: 'http://metrics:9090', max: 1}}, ";
    CHECK_NOTHROW(Story(first + "{expression: {promql: up, prometheus: 'http://metrics:9090', max: 2}}"));
    CHECK_THROWS_AS(Story(first + "{expression: {promql: up, prometheus: 'http://metrics:9091', max: 2}}"), BadInput);
}

TEST_CASE("queue_backlog") {
    Story story(
        "{queue_backlog: {backlog: {sql: waiting, database: orders}, oldest: {sql: age, database: orders}, workload: "
        "web, max_per_worker: 50, max_age: 10s, drains_within: 5s}}");
    story.workload(-10s, 2);
    const auto queue = [&](double items, double age, Duration empty_at) {
        story.gauge("waiting", [=](double second) { return second > 5 ? items : 0; });
        story.gauge("age", [=](double) { return age; });
        story.add(empty_at, GaugeSample{story.source("gauge/orders/waiting"), 0});
    };
    SECTION("needs a backlog") {
        queue(0, 0, 61s), expect(story, Status::inconclusive, "no_backlog_seen");
    }
    SECTION("passes at its limits") {
        queue(100, 10, 65s), expect(story, Status::pass);
    }
    SECTION("does not trust an age that never rose") {
        queue(100, 0, 65s), expect(story, Status::inconclusive, "age_not_seen");
    }
    SECTION("fails for each worker") {
        queue(101, 10, 65s), expect(story, Status::fail, "backlog_above_limit");
    }
    SECTION("fails on age") {
        queue(100, 11, 65s), expect(story, Status::fail, "lag_above_limit");
    }
    SECTION("fails on the drain") {
        queue(100, 10, 66s), expect(story, Status::fail, "slow_drain");
    }
}

TEST_CASE("expression") {
    const auto spike = [](double second) { return second == 20 ? 9 : 1; };
    Story always("{expression: {sql: q, database: orders, min: 1, max: 5}}");
    always.gauge("q", spike);
    expect(always, Status::fail, "out_of_bounds", "from 0:20");
    Story at_end("{expression: {sql: q, database: orders, max: 5, at_end: true}}");
    at_end.gauge("q", spike);
    expect(at_end, Status::pass);
    Story blinded("{expression: {sql: q, database: orders, max: 50}}");
    blinded.gauge("q", spike);
    blinded.watched["gauge/orders/q"].to = 30s;
    expect(blinded, Status::inconclusive, "observer_blind");
}
