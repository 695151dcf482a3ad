#include "harness/observers/container_series.hpp"

#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "support/http_server.hpp"
#include "support/json.hpp"
#include "support/waiting.hpp"
#include "tests/fixtures/server_process.hpp"

using namespace peakproof;

TEST_CASE("a real Prometheus gives containers' series as the kubelet that it scrapes did", "[slow]") {
    const auto sampled =
        std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()).time_since_epoch() - 7s;
    std::string text;
    for (const auto* labels : {R"(container="api",id="/a",namespace="shop")", R"(container="",id="/",namespace="shop")",
                               R"(container="api",id="/b",namespace="other")"}) {
        int value = 0;
        for (const auto* name : {"cpu_usage_seconds_total", "cpu_cfs_periods_total", "cpu_cfs_throttled_periods_total",
                                 "memory_working_set_bytes", "memory_rss", "oom_events_total", "threads"})
            text += fmt::format("container_{}{{{},pod=\"api-1\"}} {} {}000\n", name, labels, ++value, sampled.count());
    }
    const http::Server kubelet({}, [&](const http::Request&) { return http::Response{200, text}; });

    const TemporaryDirectory folder;
    const auto job = [&](const char* name) {
        return fmt::format("{{job_name: {}, scrape_interval: 1s, static_configs: [{{targets: ['127.0.0.1:{}']}}]}}",
                           name, kubelet.port());
    };
    write_file(folder.path() / "config.yml", fmt::format("scrape_configs: [{}, {}]", job("one"), job("two")));
    const auto address = "127.0.0.1:" + std::to_string(fixtures::free_port());
    fixtures::ServerProcess server({"prometheus", "--config.file", folder.path() / "config.yml", "--storage.tsdb.path",
                                    folder.path() / "data", "--web.listen-address", address},
                                   SIGTERM);
    const auto ask = [&] { return series_in_prometheus("http://" + address, "shop"); };
    server.await([&] { ask(); });
    REQUIRE(wait_for([&] { return !ask().empty(); }, 1min, {}, 200ms));

    const auto found = ask();
    CHECK(to_json(found) == to_json(series_in_kubelet_text(text, "shop")));
    REQUIRE(found.size() == 1);
    CHECK((found[0].cgroup == "/a" && found[0].throttled == 3.0 && found[0].oom_events == 6.0));
    CHECK(found[0].sampled_at == static_cast<double>(sampled.count()));
}
