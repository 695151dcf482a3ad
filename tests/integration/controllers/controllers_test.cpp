// The forecast's controllers beside the real ones, at 500 pods and more. Neither sees what the other does.

#include <ranges>

#include <catch2/catch_test_macros.hpp>
#include <fmt/ranges.h>

#include "forecast/autoscaler.hpp"
#include "forecast/deployment.hpp"
#include "model/load/random.hpp"
#include "tests/integration/controllers/real_controllers.hpp"

namespace peakproof::test {
namespace {

using namespace forecast;

/// So large that the API's thousandths round no pod away.
constexpr double target_for_each_pod = 100;
constexpr std::int64_t fewest_pods = 60;
constexpr std::int64_t most_pods = 650;

class ModelledControllers {
public:
    ModelledControllers(std::int64_t replicas, Duration start_up, WorkloadPlan plan = {})
        : plan_(std::move(plan)),
          deployment_(plan_, replicas, cluster_, {[start_up] { return PodTimes{start_up}; }, [](const ModelPod&) {}}) {
        count();
    }

    std::vector<Census> autoscale(const AutoscalerPlan& plan, bool by_cpu, const std::vector<double>& totals) {
        Autoscaler autoscaler(plan);
        for (const double total : totals) {
            const auto ready = deployment_.ready();
            const auto proposal =
                by_cpu ? proposal_for_pods(total / target_for_each_pod / static_cast<double>(ready),
                                           {ready, 0, deployment_.living() - ready}, 1, deployment_.desired())
                       : proposal_for_total(total, target_for_each_pod, deployment_.reported());
            deployment_.scale(autoscaler.decide(now_, deployment_.desired(), proposal));
            for (const auto next = now_ + hpa_cycle; now_ < next;) step();
        }
        return censuses_;
    }

    std::vector<Census> roll() {
        deployment_.restart();
        revision_ = 1;
        censuses_.clear();
        count();
        while (!deployment_.settled()) step();
        return censuses_;
    }

private:
    void step() {
        cluster_.advance(now_);
        deployment_.advance(now_);
        count();
        now_ += 250ms;
    }

    void count() {
        const auto is_old = [&](const ModelPod& pod) {
            return pod.revision != revision_ && pod.stage != ModelPod::Stage::leaving;
        };
        censuses_.push_back({now_, deployment_.desired(), deployment_.living(), deployment_.ready(),
                             std::ranges::count_if(deployment_.pods(), is_old)});
    }

    WorkloadPlan plan_;
    Cluster cluster_{std::nullopt};
    Deployment deployment_;
    std::int64_t revision_ = 0;
    Duration now_{};
    std::vector<Census> censuses_;
};

/// A total for each cycle. It climbs past 500 pods, with some changes inside the HPA's tolerance, and then falls.
std::vector<double> seeded_totals(Random& random) {
    // The HPA's count of pods and its samples are of two moments, so a level is held until its pods have come or gone.
    constexpr double pods_a_cycle = 100;
    std::vector<double> totals;
    double pods = fewest_pods;
    const auto go_to = [&](double next) {
        next = std::round(std::min<double>(next, most_pods + pods_a_cycle));
        totals.insert(totals.end(), 3 + static_cast<std::size_t>(std::max(0.0, next - pods) / pods_a_cycle),
                      (next - 0.5) * target_for_each_pod);
        pods = next;
    };
    while (pods < 500) go_to(pods * (2 + (1.5 * random.fraction())));
    pods = std::min<double>(pods, most_pods);
    go_to(pods * (0.95 + (0.04 * random.fraction())));
    for (int fall = 0; fall < 2; ++fall) go_to(pods - 70 - (10 * random.fraction()));
    return totals;
}

using Figure = std::function<std::int64_t(const Census&)>;

/// When a figure first came to each multiple of 50 pods on its way up.
std::vector<Duration> milestones(const std::vector<Census>& censuses, const Figure& figure) {
    constexpr std::int64_t apart = 50;
    std::vector<Duration> times;
    for (const auto& census : censuses) {
        while (figure(census) >= apart * (std::ssize(times) + 1)) times.push_back(census.at);
    }
    return times;
}

void check_times(std::string_view what, const std::vector<Duration>& real, const std::vector<Duration>& modelled,
                 Duration cycle = hpa_cycle) {
    const auto seconds = std::views::transform([](Duration time) { return to_seconds(time); });
    fmt::println("{}\n    real  {::.1f}\n    model {::.1f}", what, real | seconds, modelled | seconds);
    CHECK(real.size() == modelled.size());
    for (const auto& [one, other] : std::views::zip(real, modelled)) CHECK(std::chrono::abs(one - other) <= cycle);
}

void check_steps(const std::vector<Census>& real, const std::vector<Census>& modelled) {
    const auto steps_in = [](const std::vector<Census>& censuses) {
        std::pair<std::vector<std::int64_t>, std::vector<Duration>> steps;
        for (const auto& [before, now] : std::views::pairwise(censuses)) {
            if (now.desired == before.desired) continue;
            steps.first.push_back(now.desired);
            steps.second.push_back(now.at);
        }
        return steps;
    };
    const auto [real_sizes, real_times] = steps_in(real);
    const auto [sizes, times] = steps_in(modelled);
    CHECK(real_sizes == sizes);
    CHECK(std::ranges::max(real, {}, &Census::ready).ready >= 500);
    check_times(fmt::format("steps to {}", real_sizes), real_times, times);
    check_times("Ready pods", milestones(real, &Census::ready), milestones(modelled, &Census::ready));
}

void compare_autoscalers(std::uint64_t seed, bool by_cpu, AutoscalerPlan plan, const char* behavior) {
    Random random(seed, "metrics");
    const auto start_up = from_seconds(1 + (3 * random.fraction()));
    const auto totals = seeded_totals(random);
    std::tie(plan.min, plan.max, plan.default_window) = std::tuple(fewest_pods, most_pods, downscale_window);
    json::value spec{{"minReplicas", plan.min}, {"maxReplicas", plan.max}, {"behavior", json::parse(behavior)}};
    const std::string source = by_cpu ? "resource" : "external";
    spec.set_at_pointer("/metrics/0/type", by_cpu ? "Resource" : "External");
    spec.set_at_pointer("/metrics/0/" + source + (by_cpu ? "/name" : "/metric/name"), by_cpu ? "cpu" : "waiting");
    spec.set_at_pointer("/metrics/0/" + source + "/target",
                        json::object{{"type", "AverageValue"}, {"averageValue", fmt::to_string(target_for_each_pod)}});
    check_steps(RealControllers(fewest_pods, start_up).autoscale(spec, totals),
                ModelledControllers(fewest_pods, start_up).autoscale(plan, by_cpu, totals));
}

}  // namespace

TEST_CASE("the model takes the real HPA's steps on CPU, with no behavior", "[slow]") {
    compare_autoscalers(1, true, {}, "null");
}

TEST_CASE("the model takes the real HPA's steps on a total, with policies and windows", "[slow]") {
    AutoscalerPlan plan;
    plan.up = {3s, {{false, 90, 3s}, {true, 80, 8s}}};
    plan.down = {8s, {{false, 60, 3s}, {true, 15, 8s}}, ScalingRules::Select::min};
    compare_autoscalers(2, false, plan, R"({
        "scaleUp": {"stabilizationWindowSeconds": 3, "policies": [
            {"type": "Pods", "value": 90, "periodSeconds": 3}, {"type": "Percent", "value": 80, "periodSeconds": 8}]},
        "scaleDown": {"stabilizationWindowSeconds": 8, "selectPolicy": "Min", "policies": [
            {"type": "Pods", "value": 60, "periodSeconds": 3}, {"type": "Percent", "value": 15, "periodSeconds": 8}]}})");
}

TEST_CASE("the model keeps pace with real rollouts of 500 pods", "[slow]") {
    constexpr std::int64_t replicas = 500;
    constexpr Duration start_up = 4s;
    constexpr Duration usual_cycle = 15s;  // Nothing in a rollout is hurried.
    RealControllers controllers(replicas, start_up);
    for (const auto& [surge, unavailable] : {std::pair{"25%", "25%"}, {"10%", "0%"}}) {
        const auto modelled =
            ModelledControllers(replicas, start_up, {.max_surge = surge, .max_unavailable = unavailable}).roll();
        const auto real = controllers.roll(surge, unavailable);
        const auto compare = [&](std::string_view what, const Figure& figure) {
            check_times(fmt::format("{} at {} and {}", what, surge, unavailable), milestones(real, figure),
                        milestones(modelled, figure), usual_cycle);
        };
        compare("new pods", [](const Census& now) { return now.living - now.old; });
        compare("old pods gone", [](const Census& now) { return replicas - now.old; });
        // What decides connections, and what decides capacity.
        const auto most = [](const auto& censuses) { return std::ranges::max(censuses, {}, &Census::living).living; };
        const auto least = [](const auto& censuses) { return std::ranges::min(censuses, {}, &Census::ready).ready; };
        fmt::println("most pods: real {}, model {}; fewest Ready: real {}, model {}", most(real), most(modelled),
                     least(real), least(modelled));
        CHECK(std::abs(most(modelled) - most(real)) <= replicas / 20);
        CHECK(std::abs(least(modelled) - least(real)) <= replicas / 20);
    }
}

}  // namespace peakproof::test
