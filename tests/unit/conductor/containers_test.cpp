// What the run reads of containers and their limits, and of sessions behind a gateway.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "harness/conductor/series_usage.hpp"
#include "harness/faults/pod_limits.hpp"
#include "harness/observers/relayed_sessions.hpp"

using namespace peakproof;

namespace {

std::string kubelet_says(const std::string& id, int second, int cpu, int throttled, int kills) {
    const auto line = [&](const char* name, double value, const char* more = R"(container="api",namespace="shop")") {
        return fmt::format(R"(container_{}{{{},id="/kubepods/{}",image="a,\"}} b",pod="api-1"}} {} {}000)"
                           "\n",
                           name, more, id, value, second);
    };
    return "# TYPE container_cpu_usage_seconds_total counter\n" + line("cpu_usage_seconds_total", cpu) +
           line("cpu_usage_seconds_total", 999, R"(container="",namespace="shop")") +
           line("cpu_usage_seconds_total", 999, R"(container="api",namespace="other")") +
           line("cpu_cfs_throttled_periods_total", throttled) + line("memory_working_set_bytes", 5e7) +
           line("oom_events_total", kills);
}

}  // namespace

TEST_CASE("cAdvisor's counters become what a container used between two samples") {
    SeriesUsage usage;
    const std::map<std::string, ContainerStarted> running{{"abc", {.id = "abc", .pod = "api-1", .name = "api"}}};
    const auto look = [&](const std::string& text) {
        return usage.advance(series_in_kubelet_text(text, "shop"), running, 1050);
    };
    CHECK(look(kubelet_says("abc123", 1000, 10, 5, 7)).empty());
    CHECK(look(kubelet_says("abc123", 1000, 10, 5, 7)).empty());
    CHECK(look(kubelet_says("earlier-life", 1010, 90, 90, 9)).empty());

    const auto used = look(kubelet_says("abc123", 1015, 13, 125, 7)).at(35s).readings.at(0);
    CHECK((used.over == 15s && used.cpu == 3s && used.throttled == 120 && used.working_set == 50'000'000));
    CHECK((!used.periods && !used.anonymous && !used.oom_kills));
    CHECK(look(kubelet_says("abc123", 1030, 14, 125, 9)).at(20s).readings.at(0).oom_kills == 2);
}

TEST_CASE("a container that cAdvisor cannot name is known by its cgroup") {
    const auto id = "abc" + std::string(61, '0');
    CHECK(runtime_id_in("/kubepods.slice/cri-containerd-" + id + ".scope") == id);
    SeriesUsage usage;
    const auto look = [&](const std::string& cgroup, int second) {
        const auto sample =
            fmt::format(R"({{container="",id="/kubepods/{}",namespace="",pod=""}} {} {}000)", cgroup, second, second);
        const auto text =
            fmt::format("container_cpu_usage_seconds_total{0}\ncontainer_memory_working_set_bytes{0}", sample);
        return usage.advance(series_in_kubelet_text(text, "shop"), {{"abc", {.id = "abc"}}}, second);
    };
    CHECK(look(id, 1000).empty());
    CHECK(look(std::string(64, 'f'), 1005).empty());
    CHECK(look(id, 1010).at(0s).readings.at(0).cpu == 10s);
}

TEST_CASE("a pod's limit is that of its containers together, and there is none if one lacks it") {
    const auto limit = [](const std::string& init, const std::string& more = "") {
        const auto* both = R"("containers": [{"resources": {"limits": {"cpu": "500m"}}},
                                             {"resources": {"limits": {"cpu": "250m"}}}])";
        return pod_limit(json::parse(fmt::format(R"({{"spec": {{{}, "initContainers": [{}] {}}}}})", both, init, more)),
                         "cpu");
    };
    CHECK(limit("") == 0.75);
    CHECK(limit(R"({"resources": {"limits": {"cpu": "2"}}})") == 2);
    CHECK(limit(R"({"restartPolicy": "Always", "resources": {"limits": {"cpu": "250m"}}})") == 1);
    CHECK(limit(R"({"name": "migrate"})", R"(, "resources": {"limits": {"cpu": "3"}})") == 3);
    CHECK_THROWS_WITH(limit(R"({"name": "migrate"})"), Catch::Matchers::ContainsSubstring("container migrate"));
}

TEST_CASE("a gateway is asked once about each session, and left alone for a while if it fails") {
    int asked = 0;
    RelayedSessions relayed({{"10.0.0.9"}, [&](const std::string&, const std::vector<std::uint16_t>& ports) {
                                 if (++asked > 2) throw std::runtime_error("no answer");
                                 return std::vector<std::string>(ports.size(), fmt::format("10.0.0.{}", asked));
                             }});
    const auto client_of = [&](std::int64_t process) {
        const RelayedSessions::Session session{"10.0.0.9", 40'000, process};
        relayed.follow({session});
        return relayed.client_of(session);
    };
    CHECK(client_of(1) == "10.0.0.1");
    CHECK(client_of(1) == "10.0.0.1");
    CHECK(client_of(2) == "10.0.0.2");
    CHECK(client_of(3) == "10.0.0.9");
    CHECK(client_of(3) == "10.0.0.9");
    CHECK(asked == 3);
}
