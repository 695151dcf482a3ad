// The expected steps are those of Kubernetes 1.34's own controller manager, run with a scripted metric.

#include <catch2/catch_test_macros.hpp>

#include "forecast/autoscaler.hpp"
#include "forecast/deployment.hpp"
#include "forecast/offered_load.hpp"
#include "model/load/random.hpp"

using namespace peakproof;
using namespace peakproof::forecast;

namespace {

using Steps = std::vector<std::int64_t>;
using Stage = ModelPod::Stage;

AutoscalerPlan up_to_100(bool with_behavior) {
    AutoscalerPlan plan{.min = 1, .max = 100};
    if (!with_behavior) return plan;
    plan.up = {0s, {{false, 4, 15s}, {true, 100, 15s}}};
    plan.down = {5min, {{true, 100, 15s}}};
    return plan;
}

Steps steps_for(const AutoscalerPlan& plan, const Steps& proposals) {
    Autoscaler autoscaler(plan);
    Steps steps{1};
    for (const auto proposal : proposals)
        steps.push_back(autoscaler.decide(15s * std::ssize(steps), steps.back(), proposal));
    return steps;
}

struct Bench {
    Bench(std::int64_t replicas, PodTimes times, WorkloadPlan settings = {}, std::optional<NewNodes> nodes = {})
        : plan(std::move(settings)),
          cluster(nodes),
          deployment(plan, replicas, cluster, {[times] { return times; }, [](const ModelPod&) {}}) {}

    void step() {
        cluster.advance(now += 250ms);
        deployment.advance(now);
        cluster.order_nodes(deployment.count(Stage::waiting));
    }
    Duration until(const std::function<bool()>& done) {
        const auto began = now;
        while (!done() && now < began + 1h) step();
        return now - began;
    }
    std::int64_t of_revision(std::int64_t revision) const {
        return std::ranges::count_if(deployment.pods(), [&](const ModelPod& pod) {
            return pod.revision == revision && pod.stage != Stage::leaving;
        });
    }

    WorkloadPlan plan;
    Cluster cluster;
    Deployment deployment;
    Duration now{};
};

}  // namespace

TEST_CASE("an HPA climbs by one rule without a behavior, and by another with one") {
    CHECK(steps_for(up_to_100(false), {40, 40, 40, 40, 40}) == Steps{1, 4, 8, 16, 32, 40});
    CHECK(steps_for(up_to_100(true), {40, 40, 40, 40}) == Steps{1, 5, 10, 20, 40});
    // One high reading goes on counting for five minutes, upwards too, only without a behavior.
    CHECK(steps_for(up_to_100(false), {40, 1, 1, 1, 1}) == Steps{1, 4, 8, 16, 32, 40});
    CHECK(steps_for(up_to_100(true), {40, 1, 1}) == Steps{1, 5, 5, 5});
}

TEST_CASE("pods that are not Ready hold a scale-up back, and never turn it into a scale-down") {
    CHECK(proposal_for_pods(2, {4}, 1, 4) == 8);
    CHECK(proposal_for_pods(1.1, {10}, 1, 10) == 10);
    CHECK(proposal_for_pods(2, {4, 0, 4}, 1, 8) == 8);
    CHECK(proposal_for_pods(1.5, {2, 0, 6}, 1, 8) == 8);
    CHECK(proposal_for_pods(0.25, {4, 4, 0}, 1, 8) == 5);
    CHECK(proposal_for_total(109, 10, 10) == 10);
    CHECK(proposal_for_total(111, 10, 10) == 12);
}

TEST_CASE("pods are made at 20 a second after a burst of 30") {
    Bench bench(0, {1h, 1h, 1s});
    bench.deployment.scale(430);
    const auto took = bench.until([&] { return bench.deployment.living() == 430; });
    CHECK((took >= 20s && took <= 21s));
}

TEST_CASE("a stuck rollout that is scaled shares the pods between its revisions") {
    Bench bench(100, {2h, 2h, 1s});
    bench.deployment.restart();
    bench.until([&] { return bench.now > 1min; });
    CHECK(std::pair(bench.of_revision(0), bench.of_revision(1)) == std::pair<std::int64_t, std::int64_t>(75, 50));
    bench.deployment.scale(200);
    bench.until([&] { return bench.now > 2min; });
    CHECK(std::pair(bench.of_revision(0), bench.of_revision(1)) == std::pair<std::int64_t, std::int64_t>(150, 100));
}

TEST_CASE("a large rollout reaches its whole surge, and ends within an HPA cycle of the real one") {
    const auto roll = [](const char* surge, const char* unavailable) {
        Bench bench(500, {4s}, {.max_surge = surge, .max_unavailable = unavailable});
        bench.deployment.restart();
        std::int64_t most = 0;
        const auto took = bench.until([&] {
            most = std::max(most, bench.deployment.living());
            return !bench.deployment.rolling();
        });
        return std::pair(most, to_seconds(took));
    };
    const auto [most, seconds] = roll("25%", "25%");
    CHECK((most >= 620 && most <= 625));
    CHECK(std::abs(seconds - 51.5) < 5);
    CHECK(std::abs(roll("10%", "0").second - 70.9) < 15);
}

TEST_CASE("any rollout ends, and keeps within its surge and its unavailable pods") {
    Random random(18, "rollouts");
    for (int round = 0; round < 200; ++round) {
        const auto draw = [&](std::uint64_t bound) { return static_cast<std::int64_t>(random.below(bound)); };
        const auto [replicas, surge, unavailable] = std::tuple(1 + draw(60), 1 + draw(8), draw(4));
        Bench bench(replicas, {draw(3) * 1s, draw(9) * 1s, draw(20) * 1s},
                    {.max_surge = std::to_string(surge), .max_unavailable = std::to_string(unavailable)});
        bench.deployment.restart();
        bool kept_within = true;
        bench.until([&] {
            kept_within = kept_within && bench.deployment.living() <= replicas + surge &&
                          bench.deployment.ready() >= replicas - unavailable;
            return bench.deployment.settled();
        });
        INFO(replicas << " replicas, surge " << surge << ", unavailable " << unavailable);
        CHECK(kept_within);
        CHECK(bench.of_revision(1) == replicas);
    }
}

TEST_CASE("pods beyond the spare room wait for a node") {
    Bench bench(2, {0s, 1s, 1s}, {}, NewNodes{3min, 2, 10});
    bench.deployment.scale(20);
    bench.until([&] { return bench.now > 1min; });
    CHECK(bench.deployment.ready() == 4);
    bench.until([&] { return bench.deployment.settled(); });
    CHECK((bench.now > 3min && bench.now < 3min + 5s));
}

TEST_CASE("a longer load holds its peak, and then goes on as planned") {
    const RatePlan plan{.stages = {{.ramp_to = Rate{100}, .length = 10s},
                                   {.hold = Rate{100}, .length = 10s},
                                   {.hold = Rate{10}, .length = 10s}},
                        .bursts = {{5s, 500}}};
    const OfferedLoad load(plan, 2, 130s);
    double total = 0;
    for (Duration second{}; second < load.fixed_length(); second += 1s) total += load.due(second);
    CHECK(std::llround(total) == 2LL * (500 + (110 * 100) + 100 + 500));
    CHECK(std::llround(load.due(119s)) == 200);
    CHECK(std::llround(load.due(120s)) == 20);
}
