#include "tests/stories/story.hpp"

#include <fmt/format.h>

#include "checks/check_types.hpp"
#include "model/history/format_1.hpp"
#include "model/scenario/scenario_parser.hpp"

namespace peakproof {
namespace {

constexpr Duration drain_length = 40s;
constexpr auto steady_from = 30s;

// A story says what its faults did, so they need no settings and are never injected.
template <bool lasts>
class ToldFault : public Fault {
    void describe(Fields& /*fields*/) override {}
    void inject(FaultContext& /*context*/) const override {}
    std::string change() const override { return "nothing"; }
    bool needs_length() const override { return lasts; }
};

LoadWindow window_of(const std::string& load, Duration start, const Story::Second& second) {
    const auto ok = second.requests - second.failed;
    LoadWindow window{.load = load,
                      .start = Story::origin + start,
                      .scheduled = second.requests,
                      .sent = second.error == "not_sent" ? ok : second.requests,
                      .ok = ok,
                      .failed = second.failed,
                      .shed = second.error == "status_429" || second.error == "status_503" ? second.failed : 0,
                      .completed = ok};
    if (second.failed > 0) window.errors[second.error] = second.failed;
    window.latency.record(second.latency, second.requests / 10);
    window.latency.record(second.latency / 2, second.requests - second.requests / 10);
    window.lateness.record(second.lateness, second.requests);
    return window;
}

}  // namespace

Catalogue story_catalogue() {
    const auto lasting = [] { return std::unique_ptr<Fault>(new ToldFault<true>); };
    const auto settling = [] { return std::unique_ptr<Fault>(new ToldFault<false>); };
    return {check_types(),
            {{"throttle", "", lasting}, {"rolling_deploy", "", settling}, {"shrink_connections", "", lasting}}};
}

Story::Story(const std::string& checks, const std::string& more, Duration length) : length_(length) {
    auto text = fmt::format("name: month-end\nchecks: [{}]\n{}\n", checks, more);
    text +=
        "databases: {orders: {url: 'postgres://monitor@postgres/shop', pooler_url: 'postgres://pooler/pgbouncer', "
        "reserved: 30}}\n";
    if (!more.contains("load:")) {
        text += "load: {shoppers: {http: {url: 'http://web/', pod_header: X-Pod}, rate: [{hold: 100/s, for: 60s}]}}";
    }
    Findings findings;
    const auto document = yaml::parse(text, "story.yaml").at(0);
    scenario = parse_scenario(document, story_catalogue(), findings);
    findings.throw_if_any();

    history.header = {.version = "0.1.0",
                      .started = "2030-01-31T09:00:00Z",
                      .command = "peakproof run scenarios/month-end",
                      .seed = 7};
    history.header.scenario.source = history.header.scenario.resolved = yaml::to_json(document);
    add(-origin,
        ClusterFacts{.kind = "embedded", .name = "lab", .version = "v1.34.3", .name_space = "shop", .nodes = 1});
    add(-10s, PhaseBegan{Phase::rest});
    add(0s, PhaseBegan{Phase::load});
    add(length + drain_length, PhaseBegan{Phase::cleanup});
    during({0s, length}, {});
    for (const auto* observer : {"postgres/orders", "log/orders", "lag/workers/orders", "count/orders/q", "pods/web"}) {
        watched[observer] = {-5s, length + drain_length};
    }
}

void Story::during(Span span, const Second& second) {
    for (Duration at = span.from; at < span.to; at += 1s) shoppers[at] = second;
}

void Story::saturate(Span span) {
    for (Duration at = 1s; at <= length_; at += 1s) add(at, HostSample{span.contains(at) ? 1 : 0.5, 15ms});
}

void Story::fault(const std::string& name, Span span) {
    add(span.from, FaultEvent{name, FaultStage::applied});
    add(span.from + 1s, FaultEvent{name, FaultStage::observed, "it was seen to take effect"});
    add(span.to, FaultEvent{name, FaultStage::reverted});
}

void Story::workload(Duration at, std::int64_t desired, bool rolling, const std::string& name) {
    add(at, WorkloadState{name, "Deployment", desired, desired, rolling, "25%", 30s, "/ping"});
}

void Story::autoscaler(Duration at, std::int64_t min, std::int64_t max, std::int64_t desired, double cpu) {
    add(at, AutoscalerState{"web", "web", min, max, desired, desired, {{"cpu", cpu, 50}}});
}

std::string Story::pod(Life life) {
    const auto name = fmt::format("{}-{}", life.workload, ++pods_);
    if (life.ip.empty()) life.ip = fmt::format("10.0.{}.{}", pods_ / 256, pods_ % 256);
    PodState state{.name = name,
                   .uid = name,
                   .workload = life.workload,
                   .node = "node-1",
                   .ip = life.ip,
                   .started = true,
                   .image_digests = {"shop@sha256:" + std::string(64, 'a')}};
    const auto step = [&](std::optional<Duration> at, bool PodState::* flag) {
        if (!at) return;
        state.*flag = true;
        add(*at, state);
        if (life.workload == "web")
            add(*at, EndpointState{"web", name, state.ready && !state.terminating, state.ready, state.gone});
    };
    step(life.started, &PodState::started);
    step(life.ready, &PodState::ready);
    step(life.terminating, &PodState::terminating);
    step(life.gone, &PodState::gone);
    if (life.pool == 0) return name;
    // The pod connects before the watch shows that it has started.
    add(life.started - 300ms, ConnectionsChanged{"orders", true, {{life.ip, "shop", "", "shop", life.pool}}});
    add(life.started + 2s, ConnectionsBusy{"orders", {{life.ip, 3}}});
    if (life.gone) add(*life.gone - 500ms, ConnectionsChanged{"orders", true, {{life.ip, "shop", "", "shop", 0}}});
    return name;
}

void Story::answers(const std::string& pod, Span span, std::optional<Span> failing, bool sampled) {
    for (Duration from = span.from; from < span.to; from += 5s) {
        PodTraffic traffic{.load = "shoppers", .pod = pod, .sampled = sampled, .new_connections = 1};
        traffic.first_connection = traffic.last_connection = origin + from;
        for (Duration at = from; at < std::min(from + 5s, span.to); at += 250ms) {
            const bool fails = failing && failing->contains(at);
            ++(fails ? traffic.failed : traffic.ok);
            auto& first = fails ? traffic.first_failure : traffic.first_ok;
            first = first.value_or(origin + at);
            (fails ? traffic.last_failure : traffic.last_ok) = origin + at;
        }
        add(from + 5s, traffic);
    }
}

void Story::container(const std::string& pod, Span span,
                      const std::function<void(Duration, ContainerUsage::Reading&)>& change) {
    add(span.from, ContainerStarted{pod, pod, pod.substr(0, pod.rfind('-')), "main", 0.1, 0.2, 128 << 20});
    for (auto at = span.from + 1s; at <= span.to; at += 1s) {
        ContainerUsage::Reading reading{pod, 1s, 50ms, 10, 0, 40 << 20, 30 << 20, 0};
        if (change) change(at, reading);
        add(at, ContainerUsage{{reading}});
    }
}

void Story::limit(Duration at, std::int64_t max_connections, std::optional<std::int64_t> database_limit) {
    DatabaseLimits limits{"orders", "shop", max_connections, 3};
    if (database_limit) limits.database_limits["shop"] = *database_limit;
    add(at, limits);
}

void Story::consume(std::int64_t rate, std::int64_t completed_percent, bool steady) {
    std::int64_t committed = 0;
    add(-2s, QueryCount{"orders", "q", 50});
    for (auto at = 0s; at < (steady ? length_ : 20s); at += 1s)
        add(at + 1s, window_of("orders", at, {.requests = at < 10s ? 0 : at < 20s ? 100 : at < steady_from ? 0 : 10}));
    for (auto at = steady_from + 1s; steady && at <= length_; at += 1s) {
        const std::int64_t end = 1000 + (at - steady_from) / 1s * 10;
        add(at, LagSample{"workers", "orders", {{0, end, 0, end, 0s}, {1, {}, 0, 0, 0s}}});
        add(at, QueryCount{"orders", "q", 50 + end});
    }
    for (std::int64_t second = -1; committed < 1000 && second * 1s <= length_ + drain_length; ++second) {
        const auto end = std::clamp<std::int64_t>((second - 10) * 100, 0, 1000);
        const auto before = std::exchange(committed, std::clamp<std::int64_t>((second - 12) * rate, 0, end));
        const Duration age = committed < end ? second * 1s - 10s - committed * 10ms : 0s;
        const auto commit = committed > 0 ? std::optional(committed) : std::nullopt;
        add(second * 1s, LagSample{"workers", "orders", {{0, commit, 0, end, age}, {1, {}, 0, 0, 0s}}});
        if (committed > before) add(second * 1s, QueryCount{"orders", "q", 50 + committed * completed_percent / 100});
    }
}

void Story::gauge(const std::string& query, const std::function<double(double second)>& value) {
    const auto name = "gauge/orders/" + query;
    watched[name] = {-5s, length_ + drain_length};
    for (auto at = -1s; at <= length_; at += 1s)
        add(at, GaugeSample{source(name), value(std::max(0.0, to_seconds(at)))});
}

void Story::calls(Span span, std::int64_t requests, std::int64_t connections, const std::string& service) {
    for (auto at = span.from + 1s; at <= span.to; at += 1s)
        add(at, GatewayWindow{service, requests, 0, 0, connections, 1});
}

SourceId Story::source(const std::string& name) const {
    return format_1::source_named(name, history.header.scenario);
}

void Story::finish() {
    for (const auto& [start, second] : shoppers) add(start + 1s, window_of("shoppers", start, second));
    for (const auto& [name, load] : scenario.load) add(length_, LoadEnded{name, true});
    for (Duration at = -5s; at <= length_ + drain_length; at += 1s) {
        for (const auto& [observer, span] : watched) {
            if (span.contains(at)) add(at, Coverage{source(observer), 100ms, 10, 100ms});
        }
        for (const auto& service : scenario.needs.gateways) add(at, GatewayWindow{service});
    }
    if (ending) add(length_ + drain_length + 1s, *ending);
}

Verdict Story::judge() {
    finish();
    return peakproof::judge(run());
}

CheckResult Story::check() {
    const auto verdict = judge();
    return *std::ranges::find(verdict.checks, scenario.checks.at(0).name, &CheckResult::name);
}

}  // namespace peakproof
