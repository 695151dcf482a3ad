#include "checks/evidence/cost.hpp"
#include "tests/unit/checks/expect.hpp"

using namespace peakproof;

TEST_CASE("no_restarts") {
    Story story("{no_restarts: {workloads: web}}");
    story.add(-10s,
              WorkloadState{.name = "web", .desired = 1, .ready = 1, .liveness_probe = "/db", .time_to_start = 6s});
    const auto dies = [&](const std::string& pod, Duration at, const std::string& trouble) {
        story.add(at, PodState{.name = pod, .uid = pod, .workload = "web", .trouble = trouble, .down = true});
    };
    const auto probe_fails = [&](const std::string& pod) {
        story.add(19s, ClusterEvent{"Pod", pod, "Unhealthy", "Liveness probe failed: timeout"});
        story.add(19s, ClusterEvent{"Pod", pod, "Killing", "Container web failed liveness probe, will be restarted"});
    };
    SECTION("has nothing to say of no pods") {
        expect(story, Status::inconclusive, "nothing_to_judge");
    }
    SECTION("overlooks a restart before the load") {
        dies(story.pod({}), -2s, "Error (exit code 1)");
        expect(story, Status::pass, "", "none of 1 pod");
    }
    SECTION("counts a death whose restart is still to come") {
        const auto pod = story.pod({});
        story.add(15s, ClusterEvent{"Pod", pod, "Unhealthy", "Liveness probe failed: just once"});
        dies(pod, 20s, "Error (exit code 1)");
        expect(story, Status::fail, "crashed", "died at 0:20");
    }
    SECTION("names an OOM kill") {
        dies(story.pod({}), 20s, "OOMKilled (exit code 137)");
        expect(story, Status::fail, "oom_killed");
    }
    SECTION("blames the probe") {
        const auto pod = story.pod({});
        probe_fails(pod), dies(pod, 20s, "Completed (exit code 0)");
        expect(story, Status::fail, "liveness_restarts", "(/db)");
    }
    SECTION("gives the time allowed against the time needed") {
        const auto pod = story.pod({.started = 12s, .ready = std::nullopt});
        probe_fails(pod), dies(pod, 20s, "Completed (exit code 0)");
        expect(story, Status::fail, "restarted_before_ready", "allow 6 s to start, and it needed more than 8 s");
    }
}

TEST_CASE("endpoints_ready") {
    Story story("{endpoints_ready: {service: web, at_least: 2, from: 5s}}");
    SECTION("has nothing to say of no endpoints") {
        expect(story, Status::inconclusive, "nothing_to_judge");
    }
    SECTION("passes if enough are ready from then on") {
        story.pod({}), story.pod({.started = 1s});
        expect(story, Status::pass, "", "at least 2");
    }
    SECTION("sees capacity come late") {
        story.pod({}), story.pod({.started = 14s});
        story.during({5s, 15s}, {.failed = 40});
        expect(story, Status::fail, "capacity_late", "400 of 1,000 requests");
    }
    SECTION("counts the time before the first endpoint") {
        Story unprobed("{endpoints_ready: {service: web}}");
        unprobed.add(20s, EndpointState{"web", "web-1", true, true});
        expect(unprobed, Status::fail, "capacity_late", "for 20 s from 0:00");
    }
    SECTION("gives an outage's length") {
        for (int pod = 0; pod < 2; ++pod) story.pod({.terminating = 20s, .gone = 21s}), story.pod({.started = 27s});
        expect(story, Status::fail, "endpoints_empty", "for 8 s from 0:20: 0 of 2");
    }
    SECTION("tells pods that turned unready from pods that left") {
        story.pod({});
        story.add(20s, EndpointState{"web", story.pod({}), false});
        expect(story, Status::fail, "pods_unready");
    }
}

TEST_CASE("drains_cleanly") {
    Story story("{drains_cleanly: {service: web, load: shoppers}}");
    story.pod({});
    SECTION("needs a pod to leave") {
        expect(story, Status::inconclusive, "no_termination");
    }
    SECTION("with a pod that leaves") {
        story.pod({.terminating = 20s, .gone = 25s});
        SECTION("passes") {
            expect(story, Status::pass);
        }
        SECTION("but not if the load goes elsewhere") {
            story.scenario.load.at("shoppers").http->url = "http://other/";
            expect(story, Status::inconclusive, "pods_not_reached");
        }
        SECTION("unless the pods are seen to answer its request") {
            story.scenario.load.at("shoppers").http->url = "http://proxy/";
            story.answers("web-2", {-5s, 15s}, {}, true);
            expect(story, Status::pass, "", "Not shown: that the load is passed on");
        }
        SECTION("nor if its connections kept to the pod that stayed") {
            story.answers("web-1", {0s, 60s});
            expect(story, Status::inconclusive, "too_little_exposure", "0 requests that reached a leaving pod");
        }
        SECTION("ties errors to it") {
            story.during({20s, 21s}, {.failed = 3, .error = "reset"});
            expect(story, Status::fail, "errors_while_draining", "3 as web-2 left at 0:20");
        }
        SECTION("does not blame it for errors that are always there") {
            story.during({0s, 60s}, {.failed = 3});
            expect(story, Status::inconclusive, "errors_throughout");
        }
    }
}

TEST_CASE("balanced") {
    Story story("{balanced: {service: web, load: shoppers}}");
    for (int pod = 0; pod < 2; ++pod) story.answers(story.pod({}), {0s, 60s});
    SECTION("passes") {
        expect(story, Status::pass, "", "50%, 50%");
    }
    SECTION("sees a pod that takes nothing") {
        story.pod({.started = 10s});
        expect(story, Status::fail, "load_unbalanced", "1 took next to none");
    }
    SECTION("does not pass over a pod that came too late") {
        story.pod({.started = 50s});
        expect(story, Status::inconclusive, "load_too_short");
    }
}

TEST_CASE("scaling_settles") {
    Story story("{scaling_settles: {workload: web}}");
    story.workload(-10s, 2);
    SECTION("needs a change") {
        expect(story, Status::inconclusive, "never_scaled");
    }
    SECTION("allows up and then down, and names the metric") {
        story.workload(10s, 4), story.autoscaler(10s, 2, 8, 4), story.workload(30s, 2);
        expect(story, Status::pass, "", "2 to 4 at 0:10 on cpu, 4 to 2 at 0:30");
    }
    SECTION("learns nothing from steps up, while the HPA may not yet step down") {
        story.workload(10s, 4), story.workload(25s, 8);
        expect(story, Status::inconclusive, "too_little_exposure", "35 seconds of load after its last step up");
    }
    SECTION("but does once its window has passed") {
        story.workload(10s, 4),
            story.add(10s, AutoscalerState{.name = "web", .workload = "web", .scale_down_window = 20s});
        expect(story, Status::pass);
    }
    SECTION("needs time after a step down") {
        story.workload(10s, 4), story.workload(90s, 2);
        expect(story, Status::inconclusive, "too_little_exposure");
    }
    SECTION("fails on going up again") {
        story.workload(10s, 4), story.workload(30s, 2), story.workload(40s, 4);
        expect(story, Status::fail, "scaling_flaps", "2 reversals");
    }
}

TEST_CASE("scales_in") {
    Story story("{scales_in: {workload: web, load: shoppers, within: 20s}}");
    story.during({20s, 60s}, {.requests = 10});
    story.workload(-10s, 1), story.workload(10s, 2);
    story.pod({});
    SECTION("fails if it stays up") {
        expect(story, Status::fail, "did_not_scale_in");
    }
    SECTION("when it scales in") {
        story.workload(35s, 1), story.pod({.started = 10s, .terminating = 35s, .gone = 38s});
        SECTION("passes") {
            expect(story, Status::pass, "", "15 s after the peak");
        }
        SECTION("fails on a lost request") {
            story.during({35s, 36s}, {.requests = 10, .failed = 1});
            expect(story, Status::fail, "errors_while_draining");
        }
    }
}

TEST_CASE("scales_out names rival autoscalers, and the lag at which an average really scales") {
    Story story("{scales_out: {workload: web, within: 30s}}");
    story.workload(-10s, 4);
    story.add(-10s, AutoscalerState{"web", "web", 4, 8, 4, 4, {{"lag_seconds", 2, 120, true, MetricKind::age}}});
    SECTION("one") {
        expect(story, Status::fail, "target_grows_with_replicas", "120 × 4 replicas × 1.1 = 528 s");
    }
    SECTION("two") {
        story.add(-10s, AutoscalerState{"keda-hpa-web", "web", 4, 8, 4, 4});
        expect(story, Status::fail, "autoscalers_conflict", "keda-hpa-web and web");
    }
}

TEST_CASE("a run's cost is pod-seconds, busy as far as the autoscaler's metric called for them") {
    Story story("{http_slo: {load: shoppers}}");
    story.workload(-10s, 2), story.autoscaler(-10s, 2, 4, 2, 25);
    story.pod({}), story.pod({});
    story.during({5s, 6s}, {.failed = 7, .latency = 1500ms});
    const auto verdict = story.judge();
    const auto cost = cost_of(story.run(), verdict);
    CHECK((cost.workloads.at(0).pod_seconds == 200 && cost.workloads.at(0).busy == 100));
    CHECK((cost.load.at(0).rejected == 7 && cost.load.at(0).delayed == 10));
}
