#include <cmath>
#include <random>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/metrics/api.hpp"

using namespace peakproof;
using namespace peakproof::metrics;
using Catch::Approx;

namespace {

constexpr std::string_view kubelet_text = R"(# HELP container_cpu_usage_seconds_total [STABLE] Cumulative cpu time
# TYPE container_cpu_usage_seconds_total counter
container_cpu_usage_seconds_total{container="app",namespace="shop",pod="web-1"} 1.25 1700000020000
container_memory_working_set_bytes{container="app",namespace="shop",pod="web-1"} 2.097152e+06 1700000020000
container_start_time_seconds{container="app",namespace="shop",pod="web-1"} 1.7000000005e+09
node_cpu_usage_seconds_total 357.5 1700000021000
node_memory_working_set_bytes 1.6e+09 1700000021000
node_swap_usage_bytes 7 1700000021000
pod_cpu_usage_seconds_total{namespace="shop",pod="web-1"} 9 1700000020000
resource_scrape_error 0
)";

const PodKey web{"shop", "web-1"};

Reading reading(int second, double cpu_seconds, int started = 1) {
    return {Moment(std::chrono::seconds(second)), cpu_seconds, 1024, Moment(std::chrono::seconds(started))};
}

/// What a tracker says of the pod after one scrape for each reading.
std::optional<double> cores_after(const std::vector<Reading>& readings) {
    UsageTracker tracker(15s);
    ClusterUsage usage;
    for (const auto& next : readings) usage = tracker.advance({{"node", {.pods = {{web, {{"app", next}}}}}}});
    return usage.pods.contains(web) ? std::optional(usage.pods[web]["app"].cores) : std::nullopt;
}

struct Api {
    std::string listed;
    std::vector<kafka::PartitionLag> lag;
    std::vector<FirstReading> given;

    http::Response send(const http::Request& request) {
        const Usage usage{Moment(1'700'000'020s), 15s, 0.0125, 2097152};
        const Sources sources{
            [&](const std::string& path) {
                listed = path;
                return json::parse(R"([{"metadata": {"namespace": "shop", "name": "web-1"}},
                                       {"metadata": {"namespace": "shop", "name": "web-2"}}])")
                    .as_array();
            },
            [&] { return std::make_shared<ClusterUsage>(ClusterUsage{.pods = {{web, {{"app", usage}}}}}); },
            [&](const LagKey& key) {
                CHECK(key == LagKey{"shop", "workers", "orders"});
                return lag;
            },
            {},
            {},
            [&](const std::vector<FirstReading>& readings) { given = readings; }};
        return answer(request, {"front-proxy-client"}, sources);
    }

    json::value get(const std::string& path, const std::string& selector = {}) {
        return json::parse(send({"GET", path, {{"labelSelector", selector}}, {}, {}, "front-proxy-client"}).body);
    }

    json::value external(const std::string& metric, const std::string& selector = "group=workers,topic==orders") {
        return get("/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/kafka_consumergroup_group_" + metric,
                   selector);
    }
};

}  // namespace

TEST_CASE("the kubelet's text gives each container's and the node's figures") {
    const auto scrape = parse_kubelet_text(kubelet_text);
    REQUIRE(scrape.pods.size() == 1);
    const auto& app = scrape.pods.at(web).at("app");
    CHECK(app.cpu_seconds == 1.25);
    CHECK(app.memory_bytes == 2097152);
    CHECK(app.at == Moment(1'700'000'020s));
    CHECK(app.started == Moment(1'700'000'000'500ms));
    CHECK(scrape.node.cpu_seconds == 357.5);
    CHECK(scrape.node.memory_bytes == 1.6e9);
}

TEST_CASE("damaged kubelet text never gives a negative or endless rate") {
    std::mt19937 random(7);
    constexpr std::string_view letters = "{}\", \n-e9N=";
    UsageTracker tracker(15s);
    int rates = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string text(kubelet_text);
        text.replace(text.find("1700000020000"), 13, std::to_string(1'700'000'020'000 + 1000L * round));
        for (int damage = 0; damage < 3; ++damage) text[random() % text.size()] = letters[random() % letters.size()];
        if (round % 100 == 0) tracker.advance({});
        for (const auto& [pod, containers] : tracker.advance({{"node", parse_kubelet_text(text)}}).pods) {
            for (const auto& [name, usage] : containers) {
                REQUIRE((std::isfinite(usage.cores) && usage.cores >= 0 && usage.window > 0s));
                ++rates;
            }
        }
    }
    CHECK(rates > 100);
}

TEST_CASE("a rate comes from the samples' own timestamps") {
    CHECK(cores_after({reading(100, 5), reading(119, 6.9)}) == Approx(0.1));
    CHECK(cores_after({reading(100, 5), reading(110, 6), reading(110, 6)}) == Approx(0.1));
    CHECK(cores_after({reading(100, 5), reading(110, 5)}) == 0.0);
    CHECK(cores_after({reading(100, 5)}) == std::nullopt);
    CHECK(cores_after({reading(100, 5), reading(100, 5)}) == std::nullopt);
    CHECK(cores_after({reading(100, 5), Reading{}}) == std::nullopt);
}

TEST_CASE("a fresh or restarted container counts from its start, once it is 10 s old") {
    CHECK(cores_after({reading(112, 6, 100)}) == Approx(0.5));
    CHECK(cores_after({reading(109, 6, 100)}) == std::nullopt);
    CHECK(cores_after({reading(100, 1), reading(115, 6, 103)}) == Approx(0.5));
    CHECK(cores_after({reading(100, 1), reading(115, 6, 110)}) == std::nullopt);
    CHECK(cores_after({reading(100, 9), reading(115, 6)}) == std::nullopt);
}

TEST_CASE("a pod is left out unless every container has a rate, and a silent node serves nothing stale") {
    UsageTracker tracker(15s);
    tracker.advance({{"node", {reading(100, 1), {{web, {{"app", reading(100, 1)}}}}}}});
    const auto usage = tracker.advance(
        {{"node", {reading(110, 3), {{web, {{"app", reading(110, 2)}, {"late", reading(110, 1, 109)}}}}}}});
    CHECK(usage.pods.empty());
    CHECK(usage.nodes.at("node").cores == Approx(0.2));
    CHECK(tracker.advance({}).nodes.empty());
}

TEST_CASE("pod metrics cover the selected pods that have a sample") {
    Api api;
    const auto list = api.get("/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods", "app in (a,b)&x");
    CHECK(api.listed == "/api/v1/namespaces/shop/pods?labelSelector=app%20in%20%28a%2Cb%29%26x&fieldSelector=");
    CHECK(text_at(list, "/kind") == "PodMetricsList");
    CHECK(value_at(list, "/items") == json::parse(R"([{
        "metadata": {"name": "web-1", "labels": null, "namespace": "shop"},
        "timestamp": "2023-11-14T22:13:40Z", "window": "15.000s",
        "containers": [{"name": "app", "usage": {"cpu": "12500000n", "memory": "2048Ki"}}]}])"));
    CHECK(text_at(api.get("/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods/web-1"), "/kind") == "PodMetrics");
    CHECK(api.listed.ends_with("fieldSelector=metadata.name%3Dweb-1"));
    CHECK(integer_at(api.get("/apis/metrics.k8s.io/v1beta1/nodes/absent"), "/code") == 404);
    CHECK(array_at(api.get("/apis/metrics.k8s.io/v1beta1"), "/resources").size() == 2);
    CHECK(integer_at(api.get("/apis"), "/code") == 404);
}

TEST_CASE("lag is summed over partitions, and an unknown lag is an error") {
    Api api{.lag = {{0, 10, 0, 40, 1500ms}, {1, 5, 0, 17, 2500ms}, {2, std::nullopt, 0, 0, 0s}, {3, 9, 0, 4, 0s}}};
    CHECK(text_at(api.external("lag"), "/items/0/value") == "42");
    CHECK(text_at(api.external("max_lag_seconds"), "/items/0/value") == "2500m");
    for (const auto* selector :
         {"", "group=workers", "group!=workers,topic=orders", "group=workers,topic=orders,a=b"}) {
        CHECK(integer_at(api.external("lag", selector), "/code") == 400);
    }
    CHECK(integer_at(api.external("size"), "/code") == 404);

    api.lag[0].oldest_age.reset();
    CHECK(text_at(api.external("lag"), "/items/0/value") == "42");
    CHECK(integer_at(api.external("max_lag_seconds"), "/code") == 503);
    api.lag[2].end = 1;
    CHECK(integer_at(api.external("lag"), "/code") == 503);
    api.lag = {{0, std::nullopt, 0, 0, 0s}};
    CHECK(integer_at(api.external("lag"), "/code") == 503);
}

TEST_CASE("only the aggregator's certificate gets metrics") {
    Api api;
    const std::string path = "/apis/metrics.k8s.io/v1beta1/pods";
    CHECK(api.send({"GET", path, {}, {{"x-remote-user", "admin"}}}).status == 401);
    CHECK(api.send({.method = "GET", .path = path, .client_name = "someone"}).status == 403);
    CHECK(api.send({.method = "DELETE", .path = path, .client_name = "front-proxy-client"}).status == 405);
    CHECK(api.listed.empty());
    CHECK(api.send({"GET", "/healthz"}).status == 200);
}

TEST_CASE("a first reading gives a rate at once, which the kubelet's samples then continue") {
    UsageTracker tracker(15s);
    const auto after = [&](const Reading& next) {
        return tracker.advance({{"node", {.pods = {{web, {{"app", next}}}}}}}).pods[web]["app"];
    };
    auto first = tracker.begin({{"shop", "web-1", "app", 2s, 2002ms, 1s, 4096}}, Moment(100s)).pods[web]["app"];
    CHECK(first.cores == Approx(0.002));
    CHECK(first.window == 1s);
    CHECK(first.memory_bytes == 4096);
    CHECK(after(reading(95, 1.5)).cores == Approx(0.002));
    CHECK(after(reading(101, 2.5)).cores == Approx(0.002));
    CHECK(after(reading(110, 3.002)).cores == Approx(0.1));
    CHECK(after(reading(111, 3.502)).cores == Approx(0.5));
    CHECK(tracker.advance({}).pods.empty());
    CHECK(tracker.begin({{"shop", "web-1", "app", 2s, 3s, 0s}}, Moment(120s)).pods.empty());
}

TEST_CASE("first readings are taken only from the API server, and only if they can be read") {
    Api api;
    http::Request request{.method = "POST", .path = first_readings_path, .body = R"([{"pod": "web-1", "over": 1000}])"};
    CHECK(api.send(request).status == 401);
    CHECK(api.given.empty());
    request.client_name = "front-proxy-client";
    CHECK(api.send(request).status == 200);
    REQUIRE(api.given.size() == 1);
    CHECK(api.given[0].over == 1ms);
    request.body = "{";
    CHECK(api.send(request).status == 503);
}
