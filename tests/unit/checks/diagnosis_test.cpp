// Each story breaks the same SLO in the same way. Only what was seen inside the pods differs.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/stories/story.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

using Look = PodSockets::Reading;

constexpr Span overload{25s, 60s};

PodSockets::Calls calls_to(const std::string& service, std::int64_t open, std::int64_t waiting, Duration each) {
    return {ObjectRef::service(service), open, waiting, waiting * each / 2};
}

const Look at_ease{.in_hand = 1, .calls = {calls_to("postgres", 5, 0, 0s), calls_to("model", 2, 1, 50ms)}};
const Look queueing{.unread = 30, .in_hand = 4, .calls = {calls_to("model", 4, 4, 50ms)}};

/// Two pods of web, whose requests take 2 s through `harm`, when a fifth of them are not served.
struct Overloaded : Story {
    explicit Overloaded(Span harmed = overload, const std::string& more_checks = "")
        : Story("{http_slo: {load: shoppers, p99: 500ms}}" + more_checks), harm(harmed) {
        workload(-10s, 2);
        during(harm, {.failed = 20, .error = "timeout", .latency = 2s});
    }

    /// A pod that is at ease but for `when`.
    std::string pod_showing(const Look& in_trouble, Span when, const Life& life = {}, Duration cpu = 50ms) {
        const auto name = pod(life);
        const Span lived{life.started, life.gone.value_or(60s)};
        container(name, lived, [&](Duration, ContainerUsage::Reading& used) { used.cpu = cpu; });
        for (auto at = lived.from; at <= lived.to; at += 1s) {
            auto look = when.contains(at) ? in_trouble : life.workload == "web" ? at_ease : Look{};
            look.pod = name;
            add(at, PodSockets{{look}});
        }
        return name;
    }

    Overloaded& showing(const Look& look, Duration cpu = 50ms) {
        for (int each = 0; each < 2; ++each) pod_showing(look, harm, {}, cpu);
        return *this;
    }

    Overloaded& database(const Transactions& work) {
        for (auto at = 1s; at <= 60s; at += 1s)
            add(at, harm.contains(at) ? work : Transactions{"orders", 0.2, 0, work.longest / 2});
        return *this;
    }

    Overloaded& scaled(std::int64_t max, double cpu) {
        autoscaler(-10s, 2, max, 2, cpu);
        return *this;
    }

    CheckResult first() { return judge().checks.front(); }

    Span harm;
};

}  // namespace

TEST_CASE("requests that wait to be read show a pod's own concurrency, in the setting that binds") {
    Overloaded story;
    story.showing(queueing);
    SECTION("with no setting known") {
        const auto cause = story.first();
        CHECK(cause.cause == "concurrency_exhausted");
        CHECK(cause.summary == "web's pods are full, at 4 requests at once each, from 0:25.");
        CHECK_FALSE(cause.fixes.at(0).setting);
    }
    SECTION("with its threads known") {
        story.add(-20s, StatedSetting{"web", "main", Setting::threads, "4"});
        CHECK(story.first().fixes.at(0).to == SettingValue(std::int64_t{8}));
    }
    SECTION("but not in one that is far above what was seen") {
        story.add(-20s, StatedSetting{"web", "main", Setting::threads, "200"});
        CHECK_FALSE(story.first().fixes.at(0).setting);
    }
    CHECK(Overloaded().showing({.unread = 30, .in_hand = 4}, 950ms).first().cause == "cpu_bound");
    CHECK(Overloaded().showing(queueing, 950ms).first().cause == "concurrency_exhausted");
}

TEST_CASE("a shortage of pods says why the autoscaler added none") {
    CHECK(Overloaded().showing(queueing).scaled(2, 140).first().cause == "autoscaler_at_maximum");
    CHECK(Overloaded().showing(queueing).scaled(8, 54).first().cause == "autoscaler_inside_tolerance");
    const auto blind =
        Overloaded(overload, ", {scales_out: {workload: web, within: 20s}}").showing(queueing).scaled(8, 10).first();
    CHECK(blind.cause == "concurrency_exhausted");
    CHECK_THAT(blind.summary, ContainsSubstring("adds none, as cpu is at 10% against a target of 50%"));
}

TEST_CASE("a full pool, a slow database and a locked one are told apart") {
    const auto waiting_for_five = [](Duration each) {
        return Look{.in_hand = 40, .calls = {calls_to("postgres", 5, 5, each)}};
    };
    const auto pool = Overloaded().showing(waiting_for_five(100ms)).database({"orders", 10, 0, 100ms}).first();
    CHECK(pool.cause == "pool_full");
    const auto slow = Overloaded().showing(waiting_for_five(900ms)).database({"orders", 10, 0, 900ms}).first();
    CHECK(slow.cause == "database_slow");
    const auto locked = Overloaded()
                            .showing(waiting_for_five(100ms))
                            .database({"orders", 10, 0, 100ms, 9, "stock", "10.0.0.1"})
                            .first();
    CHECK(locked.summary == "queries wait for locks on stock in the database orders from 0:25.");
    CHECK_THAT(locked.details.at(0), ContainsSubstring("behind a session of web"));
}

TEST_CASE("a pool is raised only as far as the database has room, and not where it leaks") {
    const auto with_usable = [](std::int64_t usable, const Transactions& work, std::int64_t waiting) {
        Overloaded story;
        story.showing({.in_hand = 40, .calls = {calls_to("postgres", 5, waiting, 100ms)}}).database(work);
        story.add(-20s, StatedSetting{"web", "main", Setting::pool_size, "5"});
        story.add(-20s, PredictedBudget{"orders", usable, 10, 15, 20, {{"web", 5, 2, 3, 4}}, 15});
        return story.first();
    };
    const Transactions busy{"orders", 10, 0, 100ms};
    CHECK(with_usable(100, busy, 5).fixes.at(0).to == SettingValue(std::int64_t{9}));
    CHECK_THAT(with_usable(25, busy, 5).fix, ContainsSubstring("no room"));
    CHECK_THAT(with_usable(100, {"orders", 10, 10, 30s}, 0).summary, ContainsSubstring("never to be given back"));
}

TEST_CASE("one pod that is stuck with its whole pool open and unused has leaked it") {
    const auto with_open = [](std::int64_t open) {
        Overloaded story;
        story.during(overload, {.failed = 50, .error = "timeout", .latency = 600ms});
        story.pod_showing({.in_hand = 30, .calls = {calls_to("postgres", open, 0, 0s)}}, overload);
        story.pod_showing({.calls = {calls_to("postgres", 2, 0, 0s)}}, overload);
        story.database({"orders"}).add(-20s, PredictedBudget{"orders", 100, 20, 30, 40, {{"web", 10, 2, 3, 4}}, 30});
        return story.first().cause;
    };
    CHECK(with_open(10) == "pool_full");
    CHECK(with_open(4) == "concurrency_exhausted");
}

TEST_CASE("an HPA that loses the metrics of overloaded pods is not the cause") {
    Overloaded story(overload, ", {scales_out: {workload: web, within: 50s}}");
    story.showing(queueing).scaled(8, 20).autoscaler(28s, 2, 8, 2, 54);
    story.add(45s,
              AutoscalerState{
                  "web", "web", 2, 8, 2, 2, {{"cpu", {}, 50}}, {{"ScalingActive", false, "FailedGetResourceMetric"}}});
    CHECK(story.first().cause == "autoscaler_inside_tolerance");
}

TEST_CASE("a slow call is followed to the workload that it waits for") {
    Overloaded story;
    story.showing({.in_hand = 50, .calls = {calls_to("model", 50, 50, 1s)}});
    SECTION("which is only slow") {
        CHECK(story.first().summary == "model is slow to answer web, at about 1 s a call, from 0:25.");
    }
    SECTION("which has a queue of its own") {
        story.workload(-10s, 1, false, "model");
        const auto pod = story.pod_showing({.unread = 90, .in_hand = 8}, overload, {.workload = "model"});
        story.add(-9s, EndpointState{"model", pod, true, true});
        const auto cause = story.first();
        CHECK_THAT(cause.summary, ContainsSubstring("model's pods are full, at 8 requests"));
        CHECK(cause.details.back() == "web waited for model.");
    }
}

TEST_CASE("a dependency's error answers are the cause only if they are enough to account for the failures") {
    const auto with_failing = [](std::int64_t calls) {
        Overloaded story(overload, ", {connection_reuse: {service: model}}");
        story.showing(at_ease).during(overload, {.failed = 20});
        for (auto at = 26s; at <= 60s; at += 1s)
            story.add(at, GatewayWindow{.service = "model", .passed = 100, .failed = calls});
        return story.first().cause;
    };
    CHECK(with_failing(20) == "dependency_failing");
    CHECK(with_failing(2) == "errors_above_slo");
}

TEST_CASE("a long poll is no slow call, and throttling off the requests' path is no cause") {
    Overloaded story;
    for (int each = 0; each < 2; ++each) story.pod_showing({.calls = {calls_to("broker", 1, 1, 5s)}}, {-10s, 60s});
    story.workload(-10s, 1, false, "batch");
    story.container(story.pod({.workload = "batch"}), {-10s, 60s},
                    [](Duration at, auto& used) { used.throttled = at > 20s ? 10 : 0; });
    const auto first = story.first();
    CHECK(first.type == "http_slo");
    CHECK_THAT(first.fix, ContainsSubstring("Cause not found. Ruled out in web"));
}

TEST_CASE("one pod's queue is skew only if that pod does more work") {
    const auto with_cpu = [](Duration hot) {
        Overloaded story;
        story.pod_showing(queueing, overload, {}, hot);
        story.pod_showing(at_ease, overload);
        return story.first().cause;
    };
    CHECK(with_cpu(180ms) == "load_skewed");
    CHECK(with_cpu(60ms) == "concurrency_exhausted");
}

TEST_CASE("a queue behind one connection is skew only if some of the pods called stand idle") {
    const auto with_other = [](Duration cpu) {
        Overloaded story;
        story.showing({.in_hand = 50, .calls = {calls_to("model", 1, 1, 20ms)}}).workload(-10s, 2, false, "model");
        for (const Duration used : {Duration(100ms), cpu})
            story.add(-9s,
                      EndpointState{"model", story.pod_showing({}, overload, {.workload = "model"}, used), true, true});
        return story.first().cause;
    };
    CHECK(with_other(2ms) == "load_skewed");
    CHECK(with_other(90ms) == "concurrency_exhausted");
}

TEST_CASE("new pods are cold only if the old ones were at ease") {
    const auto with_old = [](const Look& old) {
        Overloaded story({25s, 33s});
        story.pod_showing(old, story.harm);
        story.pod_showing(queueing, story.harm, {.started = 24s});
        return story.first().cause;
    };
    CHECK(with_old(at_ease) == "pods_cold");
    CHECK(with_old(queueing) == "concurrency_exhausted");
}

TEST_CASE("a rollout that leaves no pod comes before the errors of its drain") {
    Overloaded story({25s, 33s}, ", {drains_cleanly: {service: web, load: shoppers}}");
    story.pod_showing(at_ease, {}, {.terminating = 21s, .gone = 25s});
    story.pod_showing(at_ease, {}, {.started = 32s});
    // Under Recreate, a Deployment that has no pod at all does not look as if it were rolling.
    story.workload(20s, 2, true);
    story.add(21s, WorkloadState{"web", "Deployment", 2, 0, false});
    story.workload(33s, 2);
    const auto cause = story.first();
    CHECK(cause.cause == "pods_missing");
    CHECK_THAT(cause.fix, ContainsSubstring("RollingUpdate"));
}

TEST_CASE("a check's own failure that came first stays the cause, and a starved machine gets no diagnosis") {
    Overloaded killed;
    killed.showing(queueing);
    killed.add(24s, ContainerUsage{{{.id = "web-1", .over = 1s, .oom_kills = 1}}});
    CHECK(killed.first().cause == "oom_killed");

    Overloaded starved;
    starved.showing(queueing).saturate({0s, 60s});
    CHECK(starved.judge().decision == Decision::inconclusive);
}

TEST_CASE("pods that stand still on a starved machine are not taken to leak or to queue, though the harm outlasts it") {
    const auto first_with = [](std::int64_t open) {
        Overloaded story;
        story.during(overload, {.failed = 50, .error = "timeout", .latency = 600ms});
        story.showing({.in_hand = 30, .calls = {calls_to("postgres", open, 0, 0s)}}).saturate({24s, 41s});
        story.database({"orders"}).add(-20s, PredictedBudget{"orders", 100, 20, 30, 40, {{"web", 10, 2, 3, 4}}, 30});
        return story.first();
    };
    for (const std::int64_t open : {10, 4})
        CHECK_THAT(first_with(open).fix, ContainsSubstring("Cause not found. The lab's machine had no CPU"));
}

TEST_CASE("causes come in the order in which they began, and a drain is not blamed amid overload") {
    Story story(
        "{no_restarts: {workloads: web}}, {db_connections: {database: orders}}, {drains_cleanly: {service: web, load: "
        "shoppers}}");
    story.workload(-10s, 2), story.limit(-10s, 400);
    story.container(story.pod({.pool = 5}), {-10s, 60s},
                    [](Duration at, auto& used) { used.oom_kills = at == 50s ? 1 : 0; });
    story.pod({.terminating = 40s, .gone = 45s});
    story.add(10s, LoginsRefused{"orders", RefusalEvidence::server_log, 3, "too many clients"});
    story.during({10s, 60s}, {.failed = 20});
    story.during({40s, 45s}, {.failed = 90});
    const auto checks = story.judge().checks;
    CHECK(checks.at(0).cause == "connections_exhausted");
    CHECK(checks.at(1).cause == "oom_killed");
    CHECK(std::ranges::contains(checks, "errors_throughout", &CheckResult::cause));
}

TEST_CASE("errors as a pod leaves follow from another cause only if that pod waits before it stops") {
    const auto drain_fix = [](bool has_pre_stop) {
        Overloaded story({38s, 46s}, ", {drains_cleanly: {service: web, load: shoppers}}");
        story.showing(queueing);
        const auto pod = story.pod({.terminating = 40s, .gone = 45s});
        story.add(-10s, ContainerStarted{.id = pod, .pod = pod, .workload = "web", .has_pre_stop = has_pre_stop});
        return story.judge().checks;
    };
    const auto fix_in = [](const std::vector<CheckResult>& checks) {
        return std::ranges::find(checks, "drains_cleanly", &CheckResult::type)->fix;
    };
    CHECK_THAT(fix_in(drain_fix(true)), ContainsSubstring("Mend the cause above first"));
    CHECK_THAT(fix_in(drain_fix(false)), ContainsSubstring("Add a preStop sleep"));
}

TEST_CASE("a backlog on one partition is a hot key only if the messages went there") {
    const auto with_other = [](std::int64_t other_rate) {
        Story story("{kafka_lag: {group: workers, topic: orders, max: 5s}}", kafka_keys);
        for (std::int64_t second = -1; second <= 60; ++second) {
            const auto sent = std::max<std::int64_t>(0, second);
            story.add(second * 1s, LagSample{"workers",
                                             "orders",
                                             {{0, sent * 50, 0, sent * 100, sent * 500ms},
                                              {1, sent * other_rate, 0, sent * other_rate, 0s}}});
        }
        return story.judge().checks.front();
    };
    CHECK(with_other(0).summary.starts_with("100% of the messages on orders go to one of its 2 partitions"));
    CHECK(with_other(100).cause == "lag_above_limit");
}
