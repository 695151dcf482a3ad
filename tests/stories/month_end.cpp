#include "tests/stories/story.hpp"

namespace peakproof {
namespace {

constexpr Duration length = 150s;
constexpr Duration rollout = 80s;

const std::string checks = R"(
  {http_slo: {load: shoppers, p99: 500ms, errors: 1%}},
  {db_connections: {database: orders, headroom: 5%}},
  {probes_gate_traffic: {service: web}},
  {kafka_lag: {group: workers, topic: orders, max: 20s, drains_within: 30s, completed: q}},
  {scales_out: {workload: web, within: 90s}})";

const std::string keys = R"(
description: The month-end peak, with a deploy in the middle of it and fewer database connections afterwards.
kafka: {brokers: "kafka:9092"}
load:
  shoppers:
    http: {url: "http://web/", pod_header: X-Pod}
    rate: [{hold: 50/s, for: 10s}, {ramp_to: 600/s, for: 20s}, {hold: 600/s, until: faults_done}]
  orders: {kafka: {topic: orders}, bursts: [{at: 10s, messages: 1000, over: 10s}]}
faults: [{throttle: {}, for: 15s}, {rolling_deploy: {}}, {shrink_connections: {}, for: 10s}])";

void tell_pods(Story& story, std::int64_t pool, bool readiness_lies) {
    const auto serve = [&](Duration started, std::optional<Duration> terminating) {
        const Duration ready = started + (readiness_lies ? 500ms : 3500ms);
        const auto gone = terminating.transform([](Duration at) { return at + 6s; });
        const auto pod = story.pod({started, ready, terminating, gone, pool});
        const bool fails = readiness_lies && started > 0s;
        story.answers(pod, {std::max<Duration>(0s, ready + 500ms), terminating.value_or(length)},
                      Span{started, fails ? started + 3500ms : started});
        for (Duration at = ready; fails && at < started + 3500ms; at += 1s) {
            story.shoppers[at - at % 1s].failed += 20;
        }
    };
    for (int index = 0; index < 24; ++index) {
        const Duration wave = rollout + index / 6 * 4s + index % 6 * 100ms;
        serve(index < 10 ? -20s : (index < 20 ? 41s : 56s) + index * 50ms, wave + 4s);
        serve(wave + 500ms, {});
    }
    for (int index = 0; index < 4; ++index) story.pod({.pool = 10, .workload = "worker"});
}

}  // namespace

Story month_end(std::int64_t pool, bool readiness_lies) {
    Story story(checks, keys, length);
    for (auto& [at, second] : story.shoppers) {
        second.requests = std::clamp<std::int64_t>(50 + (at - 10s) / 1s * 550 / 20, 50, 600);
        second.latency =
            8ms + second.requests * 20us + at / 1s * 7919 % 13 * 1ms + (Span{rollout, 100s}.contains(at) ? 60ms : 0ms);
        story.add(at, HostSample{0.6, 12ms});
    }
    story.limit(-10s, 400);
    story.limit(115s, 400, 250);
    story.limit(125s, 400);
    story.workload(-10s, 4, false, "worker");
    story.autoscaler(-10s, 10, 24, 10, 20);
    story.autoscaler(40s, 10, 24, 20, 180);
    story.autoscaler(55s, 10, 24, 24, 120);
    story.workload(-10s, 10);
    story.workload(45s, 20);
    story.workload(61s, 24);
    story.workload(rollout, 24, true);
    story.workload(rollout + 17s, 24);
    tell_pods(story, pool, readiness_lies);
    if (pool * 24 + 40 > 397)
        story.add(43s, LoginsRefused{"orders", RefusalEvidence::server_log, 212, "sorry, too many clients already"});
    story.consume(60, 100, true);
    story.fault("throttle", {30s, 45s});
    story.fault("rolling_deploy", {rollout, 103s});
    story.fault("shrink_connections", {115s, 125s});
    story.add(-Story::origin, PredictedBudget{"orders",
                                              370,
                                              pool * 24 + 40,
                                              pool * 30 + 50,
                                              pool * 48 + 80,
                                              {{"web", pool, 24, 30, 48}, {"worker", 10, 4, 5, 8}}});
    return story;
}

}  // namespace peakproof
