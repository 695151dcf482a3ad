#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/unit/checks/expect.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

void add_pods(Story& story, int count, const Story::Life& life) {
    for (int index = 0; index < count; ++index) story.pod(life);
}

ConnectionsChanged hidden(const std::string& application, std::int64_t count) {
    return {"orders", false, {{"", "shop", application, "shop", count}}};
}

}  // namespace

TEST_CASE("db_connections") {
    Story story("{db_connections: {database: orders, headroom: 10%}}");
    story.limit(-10s, 130);
    story.workload(-10s, 4);
    SECTION("passes at exactly its headroom, leaving out its own sessions") {
        add_pods(story, 4, {.pool = 20});
        story.add(5s, hidden("psql", 10)), story.add(5s, hidden("peakproof", 4));
        expect(story, Status::pass, "", "90 of 100 usable");
    }
    SECTION("takes a login under way for its own only at an address that nothing else uses") {
        add_pods(story, 4, {.pool = 20});
        const auto from_agent = [&](Duration at, const std::string& role, const std::string& application) {
            story.add(at, ConnectionsChanged{"orders", false, {{"10.9.9.9", role, application, "", 1}}});
        };
        from_agent(1s, "monitor", "peakproof");
        const bool is_shared = GENERATE(false, true);
        if (is_shared) from_agent(2s, "shop", "psql");
        from_agent(5s, "", "");
        expect(story, Status::pass, "", is_shared ? "82 of 100 usable" : "80 of 100 usable");
    }
    SECTION("counts what it cannot trace") {
        add_pods(story, 4, {.pool = 20});
        story.add(5s, hidden("psql", 11)), story.add(5100ms, hidden("psql", 0));
        expect(story, Status::fail, "headroom_lost", "web 4 × 20 + 11 untraced = 91 wanted, 100 usable");
    }
    SECTION("goes by application name where addresses are hidden") {
        add_pods(story, 4, {});
        story.add(-5s, hidden("web", 104));
        CHECK(expect(story, Status::fail, "connections_exhausted", "web 4 × 26").evidence["safe_pool"] == 11);
    }
    SECTION("sets surge and terminating pods apart") {
        add_pods(story, 4, {.terminating = 22s, .gone = 40s, .pool = 15});
        add_pods(story, 4, {.started = 20s, .pool = 15});
        story.workload(19s, 4, true), story.workload(23s, 4);
        const auto result =
            expect(story, Status::fail, "connections_exhausted", "In the deploy: web (4 + 4 surge) × 15");
        CHECK(result.evidence.at("held_by_terminating") == 60);
    }
    SECTION("gives a reused address to the pod that had it") {
        story.pod({.gone = 10s, .pool = 5, .ip = "10.9.9.9"});
        story.pod({.started = 11s, .pool = 95, .workload = "batch", .ip = "10.9.9.9"});
        CHECK(expect(story, Status::fail, "headroom_lost").evidence["workload"] == "batch");
    }
    SECTION("judges against a limit that falls, and sizes the pool for it") {
        add_pods(story, 4, {.pool = 10});
        story.limit(20s, 130, 60), story.limit(30s, 130);
        CHECK(
            expect(story, Status::fail, "connections_exhausted", "at 0:20, when the limit of database shop fell to 60")
                .evidence["safe_pool"] == 6);
    }
    SECTION("and against a role's") {
        add_pods(story, 4, {.pool = 10});
        story.add(-5s, DatabaseLimits{"orders", "shop", 130, 3, {}, {{"shop", 40}, {"backup", 0}}});
        CHECK(expect(story, Status::fail, "connections_exhausted").evidence["tightest"].at("limit") ==
              "the limit of role shop");
    }
    SECTION("fails on a refusal between samples, however starved the host") {
        add_pods(story, 4, {.pool = 5});
        story.add(9s, LoginsRefused{"orders", RefusalEvidence::server_log, 7, "too many"}),
            story.add(9s, HostSample{0.9, 9s});
        story.add(9s, LoginsRefused{"orders", RefusalEvidence::canary, 2, "too many"});
        expect(story, Status::fail, "connections_exhausted", "7 logins refused");
    }
    SECTION("says when refusals are unknown") {
        add_pods(story, 4, {.pool = 5});
        story.watched.erase("log/orders");
        CHECK(expect(story, Status::pass, "", "Not shown: whether a login was refused")
                  .evidence["refused_logins"]
                  .is_null());
    }
    SECTION("does not pass below a maximum that would not fit") {
        add_pods(story, 4, {.pool = 10});
        story.autoscaler(-10s, 4, 10, 4);
        expect(story, Status::inconclusive, "maximum_untested", "web 10 × 10 = 100 wanted");
    }
    SECTION("nor when the sessions are untraced") {
        add_pods(story, 4, {});
        story.autoscaler(-10s, 4, 10, 4), story.add(-5s, hidden("", 40));
        expect(story, Status::inconclusive, "maximum_untested");
    }
    SECTION("nor when only the deploy came below it") {
        add_pods(story, 4, {.terminating = 22s, .gone = 25s, .pool = 10});
        add_pods(story, 4, {.started = 20s, .pool = 10});
        add_pods(story, 4, {.started = 40s, .pool = 10});
        story.autoscaler(-10s, 4, 8, 4), story.workload(19s, 4, true), story.workload(23s, 4), story.workload(39s, 8);
        expect(story, Status::inconclusive, "maximum_untested", "the deploy stayed below");
    }
    SECTION("passes below a maximum that would fit") {
        add_pods(story, 4, {.pool = 10});
        story.autoscaler(-10s, 4, 9, 4);
        expect(story, Status::pass, "", "would not fit with its pool of 10; 5 would");
    }
    SECTION("does not pass against a limit that is unknown") {
        add_pods(story, 4, {.pool = 10});
        story.scenario.databases.at("orders").throwaway = ThrowawayDatabase{.max_connections = {}};
        expect(story, Status::inconclusive, "limit_unknown", "peaked at 40 connections");
    }
    SECTION("gives no GO to lazy pools that would not fit once full") {
        add_pods(story, 4, {.pool = 2});
        story.add(-20s, Rehearsed{{"web"}});
        story.add(-20s,
                  PredictedBudget{.database = "orders", .workloads = {{"web", 50, 4, 5, 8}, {"job"}}, .stated = 250});
        const auto verdict = story.judge();
        CHECK(verdict.decision == Decision::inconclusive);
        CHECK(verdict.checks.front().summary.contains("may open 250"));
    }
    SECTION("says of a pass that it could not read a pool") {
        add_pods(story, 4, {.pool = 2});
        story.add(-20s, PredictedBudget{.database = "orders", .workloads = {{"web"}}});
        expect(story, Status::pass, "", "whether web's pool would fit when full");
    }
    SECTION("does not pass if the load never reached the database") {
        add_pods(story, 4, {.pool = 2});
        story.add(-9s, DatabaseUsed{"orders", true});
        story.add(-7s, DatabaseUsed{"orders", false});
        expect(story, Status::inconclusive, "database_idle");
    }
    SECTION("passes if it did, however briefly") {
        add_pods(story, 4, {.pool = 2});
        story.add(-7s, DatabaseUsed{"orders", false});
        story.add(20s, DatabaseUsed{"orders", true});
        story.add(22s, DatabaseUsed{"orders", false});
        expect(story, Status::pass, "");
    }
    SECTION("needs sessions") {
        story.add(5s, ConnectionsChanged{"orders", true, {{"", "", "", "", 1}}});
        expect(story, Status::inconclusive, "no_connections_seen");
    }
    SECTION("takes no session of the provider's, a neighbour's or a shell's for the application's") {
        add_pods(story, 4, {});
        story.add(
            -5s, ConnectionsChanged{
                     "orders", true, {{"", "rdsadmin", "", "rdsadmin", 1}, {"10.8.0.1", "billing", "", "billing", 9}}});
        story.add(5s, hidden("psql", 2));
        expect(story, Status::inconclusive, "no_connections_seen");
    }
    SECTION("says when it could trace none of a pool's") {
        add_pods(story, 4, {});
        story.add(-5s, hidden("", 12));
        expect(story, Status::pass, "", "Not shown: whose the sessions were");
    }
    SECTION("needs to have watched") {
        add_pods(story, 4, {.pool = 5});
        story.watched.erase("postgres/orders");
        expect(story, Status::inconclusive, "observer_blind");
    }
}

TEST_CASE("probes_gate_traffic, by a response header") {
    Story story("{probes_gate_traffic: {service: web}}");
    CHECK(story.scenario.needs.sampled_services.empty());
    story.workload(-10s, 2);
    const auto old = story.pod({.terminating = 40s, .gone = 58s});
    SECTION("needs a new pod") {
        expect(story, Status::inconclusive, "no_new_pod");
    }
    SECTION("with one, Ready at 0:20") {
        const auto fresh = story.pod({.started = 10s, .ready = 20s});
        SECTION("allows for the watch's lag and kube-proxy's") {
            story.answers(fresh, {19s, 60s}), story.answers(old, {2s, 55s - 10s});
            expect(story, Status::pass, "", "1 of 1 new pod served");
        }
        SECTION("blames the probe") {
            story.answers(old, {0s, 40s}), story.answers(fresh, {20500ms, 60s}, Span{20s, 23s});
            expect(story, Status::fail, "ready_before_serving", "failed requests for 3 s after reporting Ready");
        }
        SECTION("even with no other pod to compare, and on a starved host") {
            story.answers(fresh, {20500ms, 60s}, Span{20s, 23s});
            story.during({20s, 23s}, {.failed = 50}), story.add(23s, HostSample{0.9, 4s});
            expect(story, Status::fail, "ready_before_serving", "/ping");
        }
        SECTION("but not for errors that old pods had too") {
            story.answers(old, {0s, 40s}, Span{18s, 24s}), story.answers(fresh, {20500ms, 60s}, Span{18s, 24s});
            expect(story, Status::inconclusive, "errors_on_all_pods");
        }
        SECTION("nor for errors long after") {
            story.answers(old, {0s, 40s}), story.answers(fresh, {20500ms, 60s}, Span{35s, 39s});
            expect(story, Status::pass);
        }
        SECTION("does not pass a pod that was first asked late") {
            story.answers(fresh, {26s, 60s});
            expect(story, Status::inconclusive, "new_pods_untested");
        }
        SECTION("nor one that may have refused connections") {
            story.answers(fresh, {21500ms, 60s}), story.during({20s, 21s}, {.failed = 5, .error = "refused"});
            expect(story, Status::inconclusive, "errors_name_no_pod");
        }
        SECTION("nor one whose failures name no pod, of whatever class") {
            const std::string error = GENERATE("reset", "timeout", "status_502", "closed");
            story.answers(fresh, {20500ms, 60s}), story.during({20s, 22s}, {.failed = 20, .error = error});
            expect(story, Status::inconclusive, "errors_name_no_pod", "40 requests");
        }
        SECTION("unless as many do so all the time") {
            story.answers(fresh, {20500ms, 60s}), story.during({0s, 60s}, {.failed = 1, .error = "timeout"});
            expect(story, Status::pass);
        }
        SECTION("sees connections before Ready") {
            story.answers(fresh, {12s, 60s});
            expect(story, Status::fail, "traffic_before_ready", "8 s before");
        }
        SECTION("and well after leaving") {
            story.answers(fresh, {20s, 60s}), story.answers(old, {0s, 55s});
            expect(story, Status::fail, "traffic_after_removal", "10 s after");
        }
    }
}

TEST_CASE("probes_gate_traffic, by samples") {
    const auto load = [](const std::string& http) {
        return "load: {shoppers: {http: {" + http + "}, rate: [{hold: 9/s, for: 60s}]}}";
    };
    const std::string check = "{probes_gate_traffic: {service: web}}";
    CHECK_THROWS_WITH(Story(check, load("url: 'http://web/', method: POST")), ContainsSubstring("only a GET or HEAD"));
    CHECK_THROWS_WITH(Story(check, load("url: 'http://other/'")), ContainsSubstring("no HTTP load"));
    Story story(check, load("url: 'http://web/'"));
    CHECK(story.scenario.needs.sampled_services.contains({"web", "shoppers"}));
    story.pod({});
    const auto fresh = story.pod({.started = 11s, .ready = 20s});
    SECTION("failing before Ready is right") {
        story.answers(fresh, {12s, 40s}, Span{0s, 19900ms}, true);
        expect(story, Status::pass, "", "sample requests");
    }
    SECTION("failing after it is not") {
        story.answers(fresh, {12s, 40s}, Span{0s, 23s}, true);
        SECTION("on a sound host") {
            expect(story, Status::fail, "ready_before_serving", "Add a readiness probe");
        }
        SECTION("unless they may have timed out in a stall") {
            story.add(24s, HostSample{0.9, 4s});
            expect(story, Status::inconclusive, "host_starved");
        }
        SECTION("or the whole load was failing") {
            story.during({20s, 24s}, {.failed = 100});
            expect(story, Status::inconclusive, "errors_on_all_pods");
        }
    }
}

TEST_CASE("kafka_lag") {
    const auto story_with = [](const std::string& keys, const std::string& more = "") {
        return Story("{kafka_lag: {group: workers, topic: orders, " + keys + "}}", kafka_keys + more);
    };
    auto story = story_with("max: 20s, drains_within: 15s, completed: q");
    SECTION("passes, though nothing is committed at first and one partition never is") {
        story.consume(50);
        expect(story, Status::pass, "", "peaked at 11.5 s (limit 20 s), drained in 12 s; 1,000 of 1,000 completed");
    }
    SECTION("fails on age") {
        story.consume(20), expect(story, Status::fail, "lag_above_limit", "partition 0");
    }
    SECTION("fails on a slow drain") {
        story.consume(40), expect(story, Status::fail, "slow_drain", "17 s");
    }
    SECTION("unless a stall explains it") {
        story.consume(40), story.add(30s, HostSample{0.9, 3s});
        expect(story, Status::inconclusive, "host_starved");
    }
    SECTION("fails on work that was committed and dropped") {
        story.consume(50, 90), expect(story, Status::fail, "work_dropped", "100 never completed");
    }
    SECTION("but not before the count has settled") {
        story.consume(50, 90), story.watched["count/orders/q"].to = 32s;
        expect(story, Status::inconclusive, "completion_unknown");
    }
    SECTION("says when it cannot tell") {
        story = story_with("max: 20s"), story.consume(50, 90);
        expect(story, Status::pass, "", "Not shown: whether the messages' work was done");
    }
    SECTION("takes no commit as unknown, not as zero") {
        story.consume(0);
        CHECK(expect(story, Status::inconclusive, "never_committed").evidence["peak_s"].is_null());
    }
    SECTION("and an unreadable age too") {
        story.consume(50), story.add(40s, LagSample{"workers", "orders", {{0, 1000, 0, 1001, {}}}});
        expect(story, Status::inconclusive, "lag_unknown");
    }
    SECTION("fails on messages that expired unread") {
        story.consume(50), story.add(20500ms, LagSample{"workers", "orders", {{0, 400, 450, 1000, 1s}}});
        expect(story, Status::fail, "messages_expired");
    }
    SECTION("needs messages") {
        expect(story, Status::inconclusive, "no_messages");
    }
    SECTION("counts messages") {
        story = story_with("max_messages: 500"), story.consume(50);
        expect(story, Status::fail, "lag_above_limit", "600 messages");
    }
    SECTION("allows more during a fault, until its deadline") {
        story = story_with("max: 5s, during: {throttle: {max: 20s, recovers_within: 5s}}",
                           "faults: [{throttle: {}, for: 15s}]");
        story.consume(50);
        SECTION("in time") {
            story.fault("throttle", {12s, 27s}), expect(story, Status::pass);
        }
        SECTION("but not a fault that came when there was nothing to read") {
            story = story_with("max: 20s", "faults: [{throttle: {}, for: 15s}]"), story.consume(50);
            story.fault("throttle", GENERATE(Span{45s, 55s}, Span{31s, 46s}));
            expect(story, Status::inconclusive, "fault_without_load", "workers had little or nothing to read");
        }
        SECTION("too late") {
            story.fault("throttle", {12s, 22s}), expect(story, Status::fail, "lag_above_limit", "from 0:28");
        }
    }
}

TEST_CASE("scales_out starts its clock where a replay rises, and at once for users") {
    const auto rose_at = [](const std::string& rate) {
        Story story("{scales_out: {workload: web, within: 20s}}",
                    "load: {shoppers: {http: {url: 'http://web/'}, rate: [" + rate + "]}}");
        story.workload(-10s, 1), story.autoscaler(-10s, 1, 4, 1);
        return story.check().evidence.at("load_rose_at_s").as_double();
    };
    CHECK(rose_at(R"({replay: "0,50\n12,50\n20,90\n60,90"})") == 12);
    CHECK(rose_at(R"({hold: 9/s, for: 10s}, {replay: "0,50\n50,50"})") == 10);
    CHECK(rose_at(R"({replay: "0,50\n30,50"}, {hold: 20/s, for: 10s}, {hold: 90/s, for: 20s})") == 40);
    CHECK(rose_at("{users: 10, for: 60s}") == 0);
}

TEST_CASE("scales_out") {
    Story story("{scales_out: {workload: web, within: 20s}}",
                "load: {shoppers: {http: {url: 'http://web/', pod_header: X-Pod}, rate: [{hold: 9/s, for: 10s}, {hold: "
                "99/s, for: 50s}]}}");
    story.workload(-10s, 1);
    story.answers(story.pod({}), {0s, 60s});
    SECTION("needs an autoscaler") {
        expect(story, Status::fail, "no_autoscaler");
    }
    SECTION("and room to grow") {
        story.autoscaler(-10s, 1, 1, 1), expect(story, Status::inconclusive, "already_scaled");
    }
    SECTION("with both") {
        story.autoscaler(-10s, 1, 4, 1, 31);
        SECTION("counts from when the load rose") {
            story.autoscaler(25s, 1, 4, 2), story.workload(29s, 2);
            const auto fresh = story.pod({.started = 26s});
            SECTION("and the new pod takes load") {
                story.answers(fresh, {29s, 60s}), expect(story, Status::pass, "", "1 to 2 pods in 19 s");
            }
            SECTION("or takes it only once a rollout has moved every connection") {
                story.add(32s, WorkloadState{.name = "web", .desired = 2, .ready = 2, .rolling = true});
                story.answers(fresh, {33s, 60s}), expect(story, Status::inconclusive, "load_too_short");
            }
            SECTION("or stays idle") {
                expect(story, Status::fail, "new_pods_idle");
            }
        }
        SECTION("a first small step is not the scale-out") {
            story.autoscaler(15s, 1, 4, 2), story.workload(16s, 2), story.autoscaler(40s, 1, 4, 4),
                story.workload(45s, 4);
            expect(story, Status::fail, "scaled_too_slowly", "35 s to go from 1 to 4");
        }
        SECTION("gives the metric when the HPA saw no need") {
            expect(story, Status::fail, "did_not_scale", "cpu peaked at 31 against a target of 50");
        }
        SECTION("and the tolerance, when the metric was just above its target") {
            story.autoscaler(20s, 1, 4, 1, 53);
            expect(story, Status::fail, "did_not_scale", "with its 10% tolerance an HPA acts only above 55");
        }
        SECTION("unless the load was not delivered") {
            story.during({10s, 60s}, {.lateness = 3s});
            expect(story, Status::inconclusive, "generator_late");
        }
        SECTION("or the lab had no CPU to give") {
            story.saturate({10s, 60s}), expect(story, Status::inconclusive, "host_starved");
        }
        SECTION("or ended too soon") {
            story.shoppers.erase(story.shoppers.find(25s), story.shoppers.end());
            expect(story, Status::inconclusive, "load_too_short");
        }
        SECTION("gives the HPA's own reason") {
            story.add(5s, AutoscalerState{"web",
                                          "web",
                                          1,
                                          4,
                                          1,
                                          1,
                                          {},
                                          {{"ScalingActive", false, "FailedGetResourceMetric", "missing request"}}});
            expect(story, Status::fail, "autoscaler_failed", "FailedGetResourceMetric: missing request");
        }
        SECTION("and the cluster's") {
            story.autoscaler(15s, 1, 4, 4),
                story.add(16s, ClusterEvent{"ReplicaSet", "web-5d9c", "FailedCreate", "exceeded quota"});
            expect(story, Status::fail, "no_room_to_scale", "exceeded quota");
        }
    }
}
