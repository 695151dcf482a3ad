#include "harness/agent/agent.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "checks/check_types.hpp"
#include "model/history/record_json.hpp"
#include "support/waiting.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

struct CalledAgent {
    json::value call(const std::string& name, const json::value& arguments = {}) {
        return json::parse(
            control.answer({.path = "/" + name, .headers = {{token_header, "t"}}, .body = json::serialize(arguments)})
                .body);
    }

    json::value assignment(std::uint64_t seed) const {
        const auto scenario =
            fmt::format(R"({{"name": "s", "checks": [{{"http_slo": {{"load": "users", "p99": "1s", "window": "1s"}}}}],
            "load": {{"users": {{"http": {{"url": "http://127.0.0.1:{}/", "timeout": "30s"}}, "rate": [{{"hold": "20/s", "for": "1s"}}]}}}}}})",
                        server.port());
        return to_json(Assignment{.scenario = json::parse(scenario), .seed = seed});
    }

    std::int64_t loads_ended() {
        return std::ranges::count_if(call("events", 0).as_array(), [](const json::value& stored) {
            return std::holds_alternative<LoadEnded>(decode_record(stored).event);
        });
    }

    std::atomic<int> served = 0;
    http::Server server{{}, [this](const http::Request&) {
                            ++served;
                            return http::Response();
                        }};
    Catalogue catalogue{.checks = check_types()};
    ControlServer control{"agent-0", "t"};
    Agent agent{control, catalogue};
};

}  // namespace

TEST_CASE_METHOD(CalledAgent, "an agent refuses what needs a scenario until it has a sound one") {
    CHECK_THROWS(call("prepare", to_json(Assignment{.scenario = json::object{{"load", 5}}})));
    for (const auto* name : {"unreachable", "brokers"})
        CHECK_THROWS_WITH(call(name), ContainsSubstring("not been prepared"));
    for (const auto* name : {"take-slots", "fill-redis"})
        CHECK_THROWS_WITH(call(name, to_json(CapacityRequest())), ContainsSubstring("not been prepared"));
    CHECK_THROWS_WITH(call("start", 0), ContainsSubstring("not been prepared"));
    call("prepare", assignment(1));
    CHECK(call("unreachable") == "");
}

TEST_CASE_METHOD(CalledAgent, "calls that are repeated under a running load change nothing") {
    call("move-clock", call("clock"));
    for (int repeat = 0; repeat < 3; ++repeat) {
        call("prepare", assignment(1));
        call("start", to_json(Duration(500ms)));
    }
    CHECK_THROWS_WITH(call("prepare", assignment(2)), ContainsSubstring("another assignment"));
    REQUIRE(wait_for([&] { return loads_ended() > 0; }, 1min));
    call("finish");
    CHECK(loads_ended() == 1);
    CHECK(served == 20);
}
