#include "checks/what_is_certain.hpp"

#include <catch2/catch_test_macros.hpp>

#include "tests/stories/story.hpp"

using namespace peakproof;

namespace {

const std::string slo_of_ten_seconds = "{http_slo: {load: shoppers, p99: 500ms}}";

/// The story's first `length`, on a quiet host. Its load has not ended.
std::optional<std::string> certain_after(const Story& story, Duration length) {
    History so_far;
    so_far.header = story.history.header;
    const Duration now = Story::origin + length;
    const auto copy = [&]<class T>(const std::vector<Timed<T>>& events) {
        for (const auto& event : events) {
            if (event.at <= now) so_far.add<T>(event.at, event);
        }
    };
    copy(story.history.all<PhaseBegan>());
    copy(story.history.all<LoadWindow>());
    copy(story.history.all<FaultEvent>());
    copy(story.history.all<HostSample>());
    copy(story.history.all<JobLeftRunning>());
    if (so_far.all<HostSample>().empty()) {
        for (Duration at{}; at <= now + 2s; at += 1s) so_far.add(at, HostSample{0.2});
    }
    return certain_failure(story.scenario, so_far, {0s, now});
}

const CheckResult& result_named(const Verdict& verdict, const std::string& name) {
    return *std::ranges::find(verdict.checks, name, &CheckResult::name);
}

}  // namespace

TEST_CASE("errors are certain once a whole window has them, and there is evidence of them") {
    Story story(slo_of_ten_seconds);
    story.during({20s, 60s}, {.failed = 50});
    story.finish();
    CHECK_FALSE(certain_after(story, 19s));
    CHECK_FALSE(certain_after(story, 22s));
    CHECK(certain_after(story, 25s) == "http_slo");
}

TEST_CASE("a bad start that the rest of its window makes up for is never certain") {
    Story story(slo_of_ten_seconds);
    story.during({0s, 1s}, {.failed = 9});
    REQUIRE(story.judge().decision == Decision::go);
    for (Duration length = 1s; length <= 20s; length += 1s) CHECK_FALSE(certain_after(story, length));
}

TEST_CASE("time-outs are not certain while a stall of the host could still excuse them") {
    Story story(slo_of_ten_seconds);
    const auto timeout = story.scenario.load.at("shoppers").http.value().timeout;
    story.during({20s, 60s}, {.failed = 50, .error = "timeout"});
    story.finish();
    CHECK_FALSE(certain_after(story, 19s + timeout));
    CHECK(certain_after(story, 26s + timeout) == "http_slo");
}

TEST_CASE("a failure that is excused or waived is not certain") {
    Story slow(slo_of_ten_seconds);
    slow.during({20s, 60s}, {.latency = 2s});
    Story starved = slow;
    starved.saturate({0s, 60s});
    Story migrating = slow;
    migrating.add(-1s, JobLeftRunning{"seed"});
    Story waived("{http_slo: {load: shoppers, p99: 500ms, waiver: {reason: known, expires: 2999-01-01}}}");
    waived.during({20s, 60s}, {.latency = 2s});
    for (auto* story : {&slow, &starved, &migrating, &waived}) story->finish();
    CHECK(certain_after(slow, 40s) == "http_slo");
    CHECK_FALSE(certain_after(starved, 40s));
    CHECK_FALSE(certain_after(migrating, 40s));
    CHECK_FALSE(certain_after(waived, 40s));
}

TEST_CASE("in a run that was stopped for a failure, nothing passes") {
    Story story(slo_of_ten_seconds + ", {http_slo: {load: shoppers, errors: 90%}, name: loose}");
    story.during({20s, 60s}, {.failed = 50});
    REQUIRE(result_named(Story(story).judge(), "loose").status == Status::pass);
    story.ending = stopped_for("http_slo");
    const auto verdict = story.judge();
    CHECK(verdict.decision == Decision::no_go);
    CHECK(result_named(verdict, "http_slo").status == Status::fail);
    CHECK(result_named(verdict, "loose").status == Status::inconclusive);
    CHECK(result_named(verdict, "loose").cause == "cut_short");
}
