// What every run is judged on, and the CPU limit behind a failure. No scenario here asks for any of it.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/stories/story.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

using Usage = std::function<void(Duration, ContainerUsage::Reading&)>;

constexpr std::int64_t mebibyte = 1 << 20;
const std::string only_slo = "{http_slo: {load: shoppers, p99: 500ms}}";
const std::string accepted = "waiver: {reason: known, expires: 9999-12-31}";

Story web_using(const Usage& usage, const std::string& checks = only_slo, const std::string& more = "") {
    Story story(checks, more);
    story.workload(-10s, 1);
    story.container(story.pod({}), {-10s, 60s}, usage);
    return story;
}

Usage holding(const std::function<std::int64_t(std::int64_t second)>& mebibytes) {
    return [=](Duration at, ContainerUsage::Reading& used) { used.anonymous = mebibytes(at / 1s) * mebibyte; };
}

Usage throttled_in(Span span) {
    return [=](Duration at, ContainerUsage::Reading& used) {
        if (!span.contains(at)) return;
        used.throttled = 9;
        used.cpu = 200ms;
    };
}

void add_pod_that_dies(Story& story, const std::string& owner_kind, const std::string& trouble) {
    story.add(-20s, Rehearsed{{"other"}});
    PodState pod{.name = "other-1", .uid = "other-1", .workload = "other", .started = true, .owner_kind = owner_kind};
    story.add(-10s, pod);
    pod.down = true;
    pod.trouble = trouble;
    story.add(20s, pod);
}

}  // namespace

TEST_CASE("a crash or a failed Job is NO-GO, though no check names it") {
    const std::string owner = GENERATE("ReplicaSet", "Job");
    const auto checks = GENERATE(only_slo, only_slo + ", {no_restarts: {workloads: web}}");
    auto story = web_using({}, checks);
    add_pod_that_dies(story, owner, "Error (exit code 1)");
    story.add(21s, PodLog{"other-1", "starting\ncannot reach broker\n"});
    const auto verdict = story.judge();
    CHECK(verdict.decision == Decision::no_go);
    CHECK(verdict.checks.front().cause == "crashed");
    CHECK(verdict.checks.front().details.back() == "Its log ends: cannot reach broker");
}

TEST_CASE("a Job that ends well, and a crash under a waiver, are GO") {
    auto finished = web_using({});
    add_pod_that_dies(finished, "Job", "");
    CHECK(finished.judge().decision == Decision::go);

    auto waived = web_using({}, only_slo + ", {no_restarts: {workloads: other, " + accepted + "}}");
    add_pod_that_dies(waived, "ReplicaSet", "Error (exit code 1)");
    CHECK(waived.judge().decision == Decision::go);
}

TEST_CASE("a process that is killed for memory is NO-GO, though its container lives on") {
    const auto verdict = web_using([](Duration at, auto& used) { used.oom_kills = at == 20s ? 1 : 0; }).judge();
    CHECK(verdict.decision == Decision::no_go);
    CHECK(verdict.checks.front().cause == "oom_killed");
}

TEST_CASE("a leak is carried forward to the length of the peak") {
    const auto leak = holding([](std::int64_t second) { return 30 + second; });
    const auto verdict = web_using(leak).judge();
    CHECK(verdict.decision == Decision::inconclusive);
    CHECK_THAT(verdict.checks.front().summary, ContainsSubstring("grows by 1 MiB a second"));
    CHECK(web_using(leak, only_slo, "peak_lasts: 1m").judge().decision == Decision::go);
    CHECK(web_using(leak, only_slo + ", {memory_lasts: {" + accepted + "}}").judge().decision == Decision::go);

    const auto under_sawtooth = holding([](std::int64_t second) { return 30 + (second / 2) + (4 * (second % 5)); });
    CHECK(web_using(under_sawtooth).judge().checks.front().cause == "memory_climbing");
}

TEST_CASE("a warm-up, a cache that fills to its cap, a sawtooth and a burst that drains are GO") {
    using Shape = std::int64_t (*)(std::int64_t);
    const auto shape =
        GENERATE(Shape([](std::int64_t second) { return 90 - (600 / (second + 20)); }),
                 Shape([](std::int64_t second) { return std::min<std::int64_t>(80, 30 + (2 * second)); }),
                 Shape([](std::int64_t second) { return 40 + (3 * ((second + 10) % 12)); }),
                 Shape([](std::int64_t second) { return std::int64_t{second > 30 && second < 50 ? 100 : 40}; }));
    const auto verdict = web_using(holding(shape)).judge();
    CHECK(verdict.decision == Decision::go);
    CHECK(std::ranges::contains(verdict.checks, "memory_lasts", &CheckResult::name));
}

TEST_CASE("a kill for memory is called a leak only if the memory had been climbing") {
    const auto fix_with = [](std::int64_t growth) {
        auto story = web_using([=](Duration at, ContainerUsage::Reading& used) {
            used.anonymous = (60 + growth * (at / 1s)) * mebibyte;
            used.oom_kills = at == 60s ? 1 : 0;
        });
        return story.judge().checks.front().fix;
    };
    CHECK_THAT(fix_with(1), ContainsSubstring("would only put the kill off"));
    CHECK_THAT(fix_with(0), ContainsSubstring("raise the limit"));
}

TEST_CASE("a CPU limit is named first where it lies behind a failure, with the limit that would do") {
    auto story = web_using(throttled_in({20s, 60s}));
    story.during({25s, 60s}, {.latency = 2s});
    auto on_a_busy_host = story;
    on_a_busy_host.saturate({0s, 60s});
    CHECK(on_a_busy_host.judge().checks.front().cause == "cpu_throttled");
    const auto verdict = story.judge();
    const auto& cause = verdict.checks.front();
    CHECK(cause.cause == "cpu_throttled");
    CHECK_THAT(cause.fix, ContainsSubstring("Raise web's CPU limit from 200m to at least 300m"));
    CHECK_THAT(verdict.checks.at(1).summary, ContainsSubstring("while web was held back by its CPU limit"));
}

TEST_CASE("throttling is no cause if nothing failed, if it came later, or if it was there at rest") {
    CHECK(web_using(throttled_in({20s, 60s})).judge().decision == Decision::go);
    for (const Span throttled : {Span{40s, 60s}, Span{-10s, 60s}, Span{5s, 15s}}) {
        auto story = web_using(throttled_in(throttled));
        story.during({25s, 60s}, {.latency = 2s});
        CHECK(story.judge().checks.front().type == "http_slo");
    }
}

TEST_CASE("the loss of one of our own pods excuses the failures that follow it, and none before") {
    const auto verdict_if_failing_from = [](Duration from) {
        auto story = web_using({});
        story.during({from, 60s}, {.failed = 30, .error = "refused"});
        story.add(41s, PodState{.name = "gateway", .uid = "gateway", .harness = true, .down = true});
        story.ending = RunEnded{Ending::aborted, "the gateway was lost"};
        return story.judge().decision;
    };
    CHECK(verdict_if_failing_from(40s) == Decision::inconclusive);
    CHECK(verdict_if_failing_from(10s) == Decision::no_go);
}

TEST_CASE("failures are no GO under an SLO that allows them all, nor if the load ends in them") {
    auto shedding = web_using({}, "{http_slo: {load: shoppers, p99: 1s, errors: 100%}}");
    shedding.during({0s, 60s}, {.failed = 94, .error = "status_503"});
    CHECK(shedding.judge().decision == Decision::inconclusive);

    auto dying = web_using({}, "{no_restarts: {workloads: web}}");
    dying.during({56s, 60s}, {.failed = 100});
    CHECK(dying.judge().checks.front().cause == "load_not_served");
}

TEST_CASE("a failure names a Job that may have been a migration") {
    auto story = web_using({});
    story.add(-1s, JobLeftRunning{"chore"});
    story.during({0s, 60s}, {.failed = 30});
    CHECK_THAT(story.judge().checks.front().details.back(), ContainsSubstring("jobs: {chore: finishes}"));
}

TEST_CASE("a pod that has a preStop hook is not told to add one, nor blamed on a saturated machine") {
    const auto draining = [](bool saturated) {
        Story story("{drains_cleanly: {service: web, load: shoppers}}");
        story.workload(-10s, 1), story.pod({});
        const auto pod = story.pod({.terminating = 40s, .gone = 45s});
        story.add(-10s, ContainerStarted{.id = pod, .pod = pod, .workload = "web", .has_pre_stop = true});
        story.during({42s, 44s}, {.failed = 20, .error = "reset"});
        if (saturated) story.saturate({30s, 60s});
        return story.check();
    };
    CHECK_THAT(draining(false).fix, ContainsSubstring("has a preStop hook already"));
    CHECK(draining(true).cause == "host_starved");
}
