// What checks allow for, so that a healthy system earns its GO under a draft's load and faults.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/stories/story.hpp"

using namespace peakproof;

namespace {

const std::string scales_if_needed = "{scales_out: {workload: web, within: 30s, if_needed: true}}";
const std::string one_deploy = "faults: [{rolling_deploy: {}}]";

Story idle_autoscaler(double cpu, Duration deploy_at) {
    Story story(scales_if_needed, one_deploy);
    story.workload(-10s, 1);
    story.pod({});
    story.autoscaler(-10s, 1, 4, 1, 5);
    story.autoscaler(20s, 1, 4, 1, cpu);
    story.fault("rolling_deploy", {deploy_at, deploy_at + 5s});
    return story;
}

void press_memory(Story& story, const std::string& pod, Span span) {
    story.add(span.from, PlannedOutage{{"Pod", "", pod}, false});
    story.add(span.to, PlannedOutage{{"Pod", "", pod}, true});
}

}  // namespace

TEST_CASE("an autoscaler that had no need to act holds, if it had the time to") {
    auto quiet = idle_autoscaler(30, 50s);
    quiet.autoscaler(55s, 1, 4, 3, 140);  // The deploy's doing.
    const auto result = quiet.check();
    CHECK(result.status == Status::pass);
    CHECK(result.not_shown.size() == 1);
    CHECK(idle_autoscaler(30, 20s).check().cause == "too_little_exposure");
    CHECK(idle_autoscaler(90, 50s).check().cause == "did_not_scale");
}

TEST_CASE("a later fault's errors do not hide those of a drain") {
    Story story("{drains_cleanly: {service: web, load: shoppers}}", "faults: [{throttle: {}, for: 15s}]");
    story.workload(-10s, 2);
    story.pod({});
    story.pod({.terminating = 20s, .gone = 22s});
    story.during({20s, 21s}, {.failed = 10});
    story.fault("throttle", {30s, 45s});
    story.during({30s, 45s}, {.failed = 90});
    CHECK(story.check().cause == "errors_while_draining");
}

TEST_CASE("a kill for memory is excused only in a pod under pressure, and only unasked") {
    const bool whole_container = GENERATE(false, true);
    const auto decision = [&](const std::string& checks, const std::string& pressed, Span span) {
        Story story(checks);
        story.workload(-10s, 1);
        const auto pod = story.pod({});
        story.container(pod, {-10s, 60s}, [&](Duration at, ContainerUsage::Reading& used) {
            used.oom_kills = at == 30s && !whole_container ? 1 : 0;
        });
        if (whole_container)
            story.add(30s, PodState{.name = pod,
                                    .uid = pod,
                                    .workload = "web",
                                    .started = true,
                                    .restarts = 1,
                                    .trouble = "OOMKilled (exit code 137)"});
        press_memory(story, pressed, span);
        return story.judge().decision;
    };
    const std::string slo = "{http_slo: {load: shoppers, p99: 500ms}}";
    CHECK(decision(slo, "web-1", {25s, 35s}) == Decision::go);
    CHECK(decision(slo, "web-2", {25s, 35s}) == Decision::no_go);
    CHECK(decision(slo, "web-1", {10s, 20s}) == Decision::no_go);
    CHECK(decision(slo + ", {no_restarts: {workloads: web}}", "web-1", {25s, 35s}) == Decision::no_go);
}

TEST_CASE("memory that moves under pressure is no trend, and a leak beside it still is") {
    const auto decision = [](Span climbing, std::optional<Span> pressed) {
        Story story("{http_slo: {load: shoppers, p99: 500ms}}");
        story.workload(-10s, 1);
        const auto pod = story.pod({});
        story.container(pod, {-10s, 60s}, [&](Duration at, ContainerUsage::Reading& used) {
            used.anonymous = (20 + std::clamp(at, climbing.from, climbing.to) / 1s) << 20;
        });
        if (pressed) press_memory(story, pod, *pressed);
        return story.judge().decision;
    };
    CHECK(decision({2s, 45s}, std::nullopt) == Decision::inconclusive);
    CHECK(decision({2s, 45s}, Span{2s, 45s}) == Decision::go);
    CHECK(decision({0s, 60s}, Span{40s, 50s}) == Decision::inconclusive);
}
