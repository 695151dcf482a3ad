#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/stories/story.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string slo = "{http_slo: {load: shoppers, p99: 500ms, errors: 1%}}";

CheckResult only_gap(Story& story) {
    const auto verdict = story.judge();
    CHECK(exit_code(verdict) == ExitCode::inconclusive);
    REQUIRE(std::ranges::count(verdict.checks, "evidence", &CheckResult::type) == 1);
    return *std::ranges::find(verdict.checks, "evidence", &CheckResult::type);
}

std::vector<std::string> causes(const Verdict& verdict) {
    std::vector<std::string> found;
    found.reserve(verdict.checks.size());
    for (const auto& check : verdict.checks) found.push_back(check.cause);
    return found;
}

}  // namespace

TEST_CASE("a clean month-end is GO, by the scenario's five checks and two that every run has") {
    const auto verdict = month_end(5, false).judge();
    CHECK(causes(verdict) == std::vector<std::string>(7));
    CHECK(exit_code(verdict) == ExitCode::go);
}

TEST_CASE("month-end as launched leads with the pool and the probe, and its advice works") {
    const auto verdict = month_end(20, true).judge();
    CHECK(exit_code(verdict) == ExitCode::no_go);
    REQUIRE(causes(verdict) ==
            std::vector<std::string>{"connections_exhausted", "ready_before_serving", "errors_above_slo", "", "", ""});
    CHECK_THAT(verdict.checks[0].fix, ContainsSubstring("web's pool from 20 to at most 6"));
    CHECK_THAT(verdict.checks[1].fix, ContainsSubstring("/ping"));
    CHECK_THAT(verdict.checks[2].summary, ContainsSubstring("while orders was out of connections"));
    const auto safe = verdict.checks[0].evidence.at("safe_pool").as_int64();
    CHECK(month_end(safe, false).judge().decision == Decision::go);
    CHECK(month_end(2 * safe, false).judge().decision == Decision::no_go);
}

TEST_CASE("a run that is not whole is inconclusive") {
    Story story(slo);
    std::string cause;
    SECTION("no ending") {
        story.ending.reset(), cause = "history_cut_short";
    }
    SECTION("cut in a frame") {
        story.history.cut_short = true, cause = "history_cut_short";
    }
    SECTION("interrupted") {
        story.ending = {Ending::interrupted}, cause = "run_interrupted";
    }
    SECTION("guard rail") {
        story.ending = {Ending::aborted}, cause = "run_aborted";
    }
    SECTION("lost events") {
        story.add(9s, Gap{SourceId::recorder("agent-0"), 35s, "overflow"}), cause = "events_lost";
    }
    SECTION("an agent never finished") {
        story.scenario.agents = 2, cause = "load_incomplete";
    }
    SECTION("the generator died") {
        story.add(9s, LoadEnded{"shoppers", false, "no route"}), cause = "load_incomplete";
    }
    SECTION("mid-rollout") {
        story.workload(-1s, 3, true), cause = "not_at_rest";
    }
    SECTION("already scaled") {
        story.autoscaler(-1s, 2, 9, 5), cause = "not_at_rest";
    }
    SECTION("old backlog") {
        story.add(-1s, LagSample{"g", "t", {{0, 1, 0, 90, 60s}}}), cause = "not_at_rest";
    }
    SECTION("drift") {
        story.add(0s, Drift{"web", "pool", "5", "20", true}), cause = "differs_from_production";
    }
    SECTION("a doubtful clock") {
        story.add(0s, ClockOffset{"agent-0", 0s, 3s}), cause = "clock_uncertain";
    }
    SECTION("an observer fell silent") {
        story.watched["log/orders"].to = 30s, cause = "observer_blind";
    }
    SECTION("an observer began late") {
        story.watched["log/orders"].from = 30s, cause = "observer_blind";
    }
    SECTION("an observer was blind") {
        story.add(30s, Coverage{SourceId::server_log("orders"), 1s, 1, 9s}), cause = "observer_blind";
    }
    SECTION("no checks") {
        story.scenario.checks.clear(), cause = "no_checks";
    }
    CHECK(only_gap(story).cause == cause);
}

TEST_CASE("a planned outage excuses its own database's observers, for as long as it lasts") {
    const auto decision = [](const std::string& observer, Duration blind) {
        Story story(slo);
        story.watched[observer] = story.watched.at("postgres/orders");
        story.add(20s, PlannedOutage{ObjectRef::database("orders"), false});
        story.add(30s, PlannedOutage{ObjectRef::database("orders"), true});
        story.add(20s + blind, Coverage{story.source(observer), 100ms, 1, blind});
        return story.judge().decision;
    };
    CHECK(decision("postgres/orders", 11s) == Decision::go);
    CHECK(decision("postgres/orders", 25s) == Decision::inconclusive);
    CHECK(decision("lag/workers/orders", 11s) == Decision::inconclusive);
    CHECK(decision("output/sales/orders/q", 11s) == Decision::go);
    CHECK(decision("output/orders/archive/q", 11s) == Decision::inconclusive);
    CHECK(decision("redis/orders", 11s) == Decision::inconclusive);
}

TEST_CASE("a generator that cannot keep its schedule gives requested against achieved rate") {
    Story story("{http_slo: {load: shoppers, errors: 1%}}");
    story.during({20s, 24s}, {.latency = 4s, .lateness = 2s});
    story.during({24s, 60s}, {.requests = 0});
    CHECK_THAT(only_gap(story).summary, ContainsSubstring("60/s of the 100/s requested"));
}

TEST_CASE("load that was all turned away is no rehearsal") {
    Story story("{db_connections: {database: orders}}");
    story.limit(-5s, 400);
    story.pod({.pool = 5});
    story.during({0s, 60s}, {.failed = 100, .error = "status_404"});
    CHECK(only_gap(story).cause == "load_not_served");
}

TEST_CASE("a load's failures count though no SLO judges it") {
    Story story("{no_restarts: {workloads: web}}", "faults: [{throttle: {}, for: 5s}]", 600s);
    story.pod({}), story.fault("throttle", {20s, 25s});
    const std::string error = GENERATE("status_503", "status_429", "status_500", "timeout");
    SECTION("nearly all of them, a steady part, or an outage") {
        const auto [span, failed] =
            GENERATE(std::pair(Span{0s, 600s}, 99), std::pair(Span{0s, 600s}, 15), std::pair(Span{90s, 100s}, 100));
        story.during(span, {.failed = failed, .error = error});
        const auto gap = only_gap(story);
        CHECK(gap.cause == "load_not_served");
        CHECK_THAT(gap.summary, ContainsSubstring(error));
    }
    SECTION("what a fault did is only said") {
        story.during({20s, 30s}, {.failed = 100, .error = error});
        const auto verdict = story.judge();
        CHECK(verdict.decision == Decision::go);
        CHECK(verdict.not_shown.at(0).code == "failures_not_judged");
    }
}

TEST_CASE("an SLO may budget for shedding, but not for all of it, nor for a tag that it does not judge") {
    const auto decision = [](const std::string& keys, std::int64_t shed) {
        Story story("{http_slo: {load: shoppers, " + keys + "}}");
        story.during({0s, 60s}, {.failed = shed, .error = "status_503"});
        for (auto at = 0s; at < 60s; at += 1s)
            story.add(at, LoadWindow{"shoppers", "cart", Story::origin + at, 1, 1, 1});
        return story.judge().decision;
    };
    CHECK(decision("shed: 80%", 75) == Decision::go);
    CHECK(decision("shed: 100%", 99) == Decision::inconclusive);
    CHECK(decision("tag: cart", 75) == Decision::inconclusive);
}

TEST_CASE("a fault is under load only if the load that reaches it runs through it") {
    Story story("{no_restarts: {workloads: web}}", R"(
faults: [{rolling_deploy: {}}]
load:
  shoppers: {http: {url: 'http://web/'}, rate: [{hold: 100/s, for: 60s}]}
  others: {http: {url: 'http://other/'}, rate: [{hold: 100/s, for: 60s}]})");
    for (auto at = 0s; at < 60s; at += 1s) story.add(at, LoadWindow{"others", "", Story::origin + at, 9, 9, 9});
    story.pod({.terminating = 35s, .gone = 40s}), story.fault("rolling_deploy", {30s, 50s});
    SECTION("a slow load does") {
        story.during({0s, 60s}, {.requests = 0});
        for (auto at = 0s; at < 60s; at += 3s) story.shoppers[at] = {.requests = 1};
        CHECK(story.judge().decision == Decision::go);
    }
    SECTION("one that pauses, stops or falls to a trickle does not") {
        const auto [span, requests] =
            GENERATE(std::pair(Span{35s, 45s}, 0), std::pair(Span{31s, 60s}, 0), std::pair(Span{25s, 60s}, 2));
        story.during(span, {.requests = requests});
        CHECK(only_gap(story).cause == "fault_without_load");
    }
}

TEST_CASE("a backlog is load, for as long as it lasts") {
    const auto decision = [](Span fault) {
        Story story("{kafka_lag: {group: workers, topic: orders, max: 60s}}",
                    kafka_keys + "faults: [{throttle: {}, for: 10s}]");
        story.during({15s, 60s}, {.requests = 0}), story.consume(25), story.fault("throttle", fault);
        return story.judge().decision;
    };
    CHECK(decision({30s, 40s}) == Decision::go);
    CHECK(decision({55s, 65s}) == Decision::inconclusive);
}

TEST_CASE("a gap weakens only the checks that needed what was lost") {
    const auto passing = [](const SourceId& of, Span when) {
        Story story("{no_restarts: {workloads: web}}, {endpoints_ready: {service: web, from: 30s}}, " + slo);
        story.pod({}), story.add(when.to, Gap{of, Story::origin + when.from, "it broke"});
        const auto verdict = story.judge();
        std::string names = verdict.decision == Decision::go ? "GO" : "";
        for (const auto& check : verdict.checks) {
            if (check.status == Status::pass && names != "GO") names += check.name + ' ';
            if (check.status != Status::pass) CHECK(check.cause == "events_lost");
        }
        return names;
    };
    CHECK(passing(SourceId::watch("events"), {10s, 50s}) == "GO");
    CHECK(passing(SourceId::watch("horizontalpodautoscalers"), {10s, 50s}) == "GO");
    CHECK(passing(SourceId::gateway("model"), {10s, 50s}) == "GO");
    CHECK(passing(SourceId::watch("pods"), {-9s, -2s}) == "GO");
    CHECK(passing(SourceId::watch("pods"), {10s, 12s}) == "endpoints_ready http_slo ");
    CHECK(passing(SourceId::watch("endpointslices"), {10s, 12s}) == "GO");
    CHECK(passing(SourceId::watch("endpointslices"), {40s, 42s}) == "no_restarts http_slo ");
    CHECK(passing(SourceId::recorder("agent-0"), {40s, 42s}) == "no_restarts ");
    CHECK(passing(SourceId::recorder("cli"), {10s, 12s}).empty());
}

TEST_CASE("what was not seen in a gap is no failure") {
    Story story("{scales_out: {workload: web, within: 20s}}");
    story.workload(-10s, 1), story.autoscaler(-10s, 1, 4, 1);
    story.add(59s, Gap{SourceId::watch("horizontalpodautoscalers"), Story::origin, "it broke"});
    CHECK(story.check().cause == "events_lost");
}

TEST_CASE("a Job that ends under load puts what came before in doubt") {
    Story story(slo);
    story.add(-1s, JobLeftRunning{"migrate"});
    PodState pod{.name = "migrate-1", .uid = "u", .workload = "migrate", .started = true};
    story.add(-5s, pod);
    pod.gone = true;
    SECTION("one that keeps running does not") {
        CHECK(story.judge().decision == Decision::go);
    }
    SECTION("nor one that was deleted") {
        pod.terminating = true, story.add(20s, pod);
        CHECK(story.judge().decision == Decision::go);
    }
    SECTION("with or without a failure before its end") {
        story.add(20s, pod), story.during({5s, 10s}, {.failed = GENERATE(0, 100)});
        const auto gap = only_gap(story);
        CHECK(gap.cause == "job_ended_under_load");
        CHECK_THAT(gap.fix, ContainsSubstring("`jobs: {migrate: finishes}` or `jobs: {migrate: keeps_running}`"));
    }
    SECTION("a later failure stands") {
        story.add(20s, pod), story.during({40s, 45s}, {.failed = 100});
        CHECK(story.judge().decision == Decision::no_go);
    }
}

TEST_CASE("a fault must fire, bite under load, and be undone") {
    Story story(slo, "faults: [{throttle: {}, for: 15s, when: {replicas: {web: max}}}]");
    const auto stage = [&](FaultStage reached, const std::string& detail = "") {
        story.add(9s, FaultEvent{"throttle", reached, detail});
    };
    std::string cause;
    std::string words;
    SECTION("its condition never came true") {
        cause = "fault_not_applied", words = "web at max replicas";
    }
    SECTION("no traffic crossed it") {
        stage(FaultStage::applied), stage(FaultStage::missed, "no request crossed"), stage(FaultStage::reverted);
        cause = "fault_not_observed", words = "no request crossed";
    }
    SECTION("it stayed") {
        stage(FaultStage::applied), stage(FaultStage::observed), cause = "fault_not_reverted";
    }
    SECTION("half of it missed") {
        story.fault("throttle", {5s, 9s}), stage(FaultStage::missed), cause = "fault_incomplete";
    }
    SECTION("the load had ended") {
        story.fault("throttle", {65s, 70s}), cause = "fault_without_load";
    }
    const auto gap = only_gap(story);
    CHECK(gap.cause == cause);
    CHECK_THAT(gap.summary, ContainsSubstring(words));
}

TEST_CASE("a rollout has no undo, so it must settle") {
    Story story(slo, "faults: [{rolling_deploy: {}}]");
    story.add(9s, FaultEvent{"rolling_deploy", FaultStage::applied});
    CHECK(only_gap(story).cause == "fault_not_settled");
}

TEST_CASE("a failure outranks missing evidence") {
    Story story(slo);
    story.ending = {Ending::aborted};
    story.during({20s, 22s}, {.failed = 50});
    CHECK(story.judge().decision == Decision::no_go);
}

TEST_CASE("a check that throws is inconclusive") {
    struct Throws : Check {
        void describe(Fields& /*fields*/) override {}
        std::string question() const override { return ""; }
        Outcome judge(Evidence& /*evidence*/, Figures& /*figures*/) const override {
            throw std::runtime_error("out of range");
        }
    };
    Story story(slo);
    story.scenario.checks.push_back({"odd", "odd", std::make_shared<Throws>()});
    const auto verdict = story.judge();
    CHECK(verdict.decision == Decision::inconclusive);
    CHECK(verdict.checks[0].cause == "check_crashed");
}

TEST_CASE("a waiver holds through its last day, and never makes a GO alone") {
    const auto decision = [](const std::string& expires, const std::string& other) {
        Story story("{http_slo: {load: shoppers, p99: 1ms, waiver: {reason: known, expires: " + expires + "}}}" +
                    other);
        return story.judge().decision;
    };
    CHECK(decision("2030-01-31", ", " + slo) == Decision::go);
    CHECK(decision("2030-01-30", ", " + slo) == Decision::no_go);
    CHECK(decision("2030-01-31", "") == Decision::inconclusive);
    CHECK_THROWS_WITH(decision("2030-02-30", ""), ContainsSubstring("expected a date"));
    CHECK_THROWS_WITH(Story("{http_slo: {load: shoppers, waiver: {expires: 2030-01-31}}}"),
                      ContainsSubstring("'reason' is missing"));
}

TEST_CASE("http_slo judges every window") {
    Story story(slo, "", 600s);
    std::string cause;
    SECTION("at the limit") {
        story.during({20s, 21s}, {.failed = 10});
    }
    SECTION("a short outage is not averaged away") {
        story.during({20s, 21s}, {.failed = 11}), cause = "errors_above_slo";
    }
    SECTION("nor in the last second") {
        story.during({599s, 600s}, {.failed = 11}), cause = "errors_above_slo";
    }
    SECTION("shed counts") {
        story.during({20s, 22s}, {.failed = 50, .error = "status_429"}), cause = "errors_above_slo";
    }
    SECTION("what an interrupt cut off does not") {
        story.during({599s, 600s}, {.failed = 50, .error = "interrupted"});
    }
    SECTION("slow") {
        story.during({20s, 22s}, {.latency = 900ms}), cause = "latency_above_slo";
    }
    SECTION("slow, from a late generator") {
        story.during({20s, 22s}, {.latency = 900ms, .lateness = 600ms}), cause = "generator_late";
    }
    SECTION("slow, on a stalled host") {
        story.during({20s, 22s}, {.latency = 900ms}), story.add(21s, HostSample{0.9, 600ms}), cause = "host_starved";
    }
    SECTION("slow, on a host that is only busy") {
        story.during({20s, 22s}, {.latency = 510ms}), story.add(21s, HostSample{0.9, 30ms}),
            cause = "latency_above_slo";
    }
    SECTION("slow twice, with a stall only once") {
        story.during({20s, 22s}, {.latency = 900ms}), story.add(21s, HostSample{0.9, 600ms});
        story.during({90s, 92s}, {.latency = 900ms}), cause = "latency_above_slo";
    }
    SECTION("a stall explains time-outs") {
        story.during({20s, 22s}, {.failed = 50, .error = "timeout"}), story.add(26s, HostSample{0.9, 6s}),
            cause = "host_starved";
    }
    SECTION("but not a 500") {
        story.during({20s, 22s}, {.failed = 50}), story.add(26s, HostSample{0.9, 6s}), cause = "errors_above_slo";
    }
    SECTION("what the generator never sent") {
        story.during({20s, 22s}, {.failed = 10, .error = "not_sent"}), cause = "generator_late";
    }
    SECTION("slow, while a lab had no CPU to spare") {
        story.during({20s, 23s}, {.latency = 3s}), story.saturate({21s, 24s}), cause = "host_starved";
        SECTION("which explains it") {}
        SECTION("but not what went on afterwards") {
            story.during({23s, 27s}, {.latency = 3s}), cause = "latency_above_slo";
        }
        SECTION("and the errors of pods that queued") {
            story.during({20s, 21s}, {.failed = 50, .latency = 2s});
        }
        SECTION("but not prompt ones") {
            story.during({20s, 21s}, {.failed = 50}), cause = "errors_above_slo";
        }
        SECTION("nor anything on a real cluster") {
            story.add(0s, ClusterFacts{"context"}), cause = "latency_above_slo";
        }
    }
    SECTION("no requests") {
        story.shoppers.clear(), cause = "no_requests";
    }
    const auto result = story.check();
    CHECK(result.cause == cause);
    CHECK(result.status == (cause.empty()            ? Status::pass
                            : cause.ends_with("slo") ? Status::fail
                                                     : Status::inconclusive));
}

TEST_CASE("a server that freezes for 6 s of 10 shows in the percentiles") {
    Story story(slo, "", 10s);
    story.shoppers.clear();
    // Two agents share the load, so each second has two windows.
    for (Duration start = 0s; start < 20s; start += 1s) {
        LoadWindow window{
            .load = "shoppers", .start = Story::origin + start % 10s, .scheduled = 250, .sent = 250, .ok = 250};
        for (Duration due = start % 10s; due < start % 10s + 1s; due += 4ms)
            window.latency.record(due >= 2s && due < 8s ? 8s - due : 1ms);
        story.add(10s, window);
    }
    const auto verdict = story.judge();
    CHECK(verdict.load[0].total.scheduled == 5000);
    CHECK(format_duration(std::chrono::round<std::chrono::seconds>(verdict.load[0].total.latency.percentile(50))) ==
          "1 s");
    CHECK_THAT(verdict.checks[0].summary, ContainsSubstring("p99 reached 5.9 s (limit 500 ms) from 0:02"));
}

TEST_CASE("http_slo keeps a budget for shed requests, and a tag apart") {
    const auto cause = [](const std::string& keys) {
        Story story("{http_slo: {load: shoppers, " + keys + "}}");
        story.during({20s, 22s}, {.failed = 50, .error = "status_429"});
        return story.check().cause;
    };
    CHECK(cause("shed: 10%").empty());
    CHECK(cause("shed: 9%") == "shed_above_slo");
    CHECK(cause("p99: 1s") == "errors_above_slo");
    CHECK(cause("tag: checkout") == "no_requests");
    CHECK_THROWS_WITH(cause("errors: 100%"), ContainsSubstring("could never fail"));
}

TEST_CASE("http_slo allows a stated degradation until its deadline") {
    const auto cause = [](Span fault, Span degraded, std::int64_t failed) {
        Story story("{http_slo: {load: shoppers, during: {throttle: {errors: 50%, recovers_within: 5s}}}}",
                    "faults: [{throttle: {}, for: 15s}]");
        CHECK(story.scenario.needs.after_faults == 15s);
        story.fault("throttle", fault);
        story.during(degraded, {.failed = failed});
        return story.check().cause;
    };
    CHECK(cause({20s, 30s}, {20s, 35s}, 40).empty());
    CHECK(cause({20s, 30s}, {20s, 35s}, 60) == "errors_above_slo");
    CHECK(cause({20s, 30s}, {20s, 36s}, 40) == "slow_recovery");
    CHECK(cause({20s, 30s}, {19s, 30s}, 40) == "errors_above_slo");
    CHECK(cause({50s, 58s}, {50s, 58s}, 40) == "recovery_not_seen");
    CHECK(cause({70s, 75s}, {20s, 21s}, 0) == "fault_without_load");
}
