#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/gateway/proxy.hpp"
#include "support/waiting.hpp"
#include "tests/fixtures/server_process.hpp"
#include "tests/integration/generators/rig.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using gateway::Proxy;

namespace {

const std::string get = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
constexpr gateway::Throttle shut{.per_second = 0};
constexpr gateway::Throttle one_token{.per_second = 0.001};

gateway::Route route_to(std::uint16_t port, bool http = true) {
    return {"127.0.0.1", 0, "localhost", port, http};
}

void echo_lines(Peer& client) {
    for (std::string line; !(line = client.read_until("\n")).empty();) client.send(line);
}

bool await_queued(Proxy& proxy, std::int64_t count) {
    return wait_for([&] { return (count -= proxy.take_counts().queued) == 0; }, 10s, {}, 2ms);
}

}  // namespace

TEST_CASE("a throttle bites on an open connection, which stays usable") {
    const RawServer server(answer_all);
    Proxy proxy({route_to(server.port())});
    Peer client(proxy.port(0));
    client.send(get);
    CHECK(client.read_until("ok") == plain_answer);

    proxy.set_throttle(one_token);
    client.send(get + "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n\r\n" + get);
    CHECK(client.read_until("ok") == plain_answer);
    CHECK_THAT(client.read_until(), StartsWith("HTTP/1.1 429 ") && ContainsSubstring("Retry-After: 1000\r\n"));
    CHECK_THAT(client.read_until(), StartsWith("HTTP/1.1 429 "));

    proxy.set_throttle(std::nullopt);
    client.send(get);
    CHECK(client.read_until("ok") == plain_answer);
    const auto counts = proxy.take_counts();
    CHECK((counts.passed == 3 && counts.rejected == 2 && counts.clients == std::set<std::string>{"127.0.0.1"} &&
           server.connections() == 1));
    CHECK(proxy.take_counts().clients.empty());

    proxy.set_throttle(shut);
    client.send("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 5\r\n\r\n");
    CHECK_THAT(client.read_until(), StartsWith("HTTP/1.1 429 ") && ContainsSubstring("Connection: close"));
    CHECK(client.closed_by_other_end());
}

TEST_CASE("one bucket serves every route and connection") {
    const RawServer server(answer_all);
    Proxy proxy({route_to(server.port()), route_to(server.port())});
    proxy.set_throttle({{.per_second = 0.001, .burst = 70}});
    CHECK(run_http({.url = url_of(proxy.port(0))}, "bursts: {at: 0s, messages: 50}").ok == 50);
    CHECK(run_http({.url = url_of(proxy.port(1))}, "bursts: {at: 0s, messages: 50}").shed == 30);

    proxy.set_throttle({{.per_second = 100, .queue = true}});
    const auto queued = run_http({.url = url_of(proxy.port(0))}, "bursts: {at: 0s, messages: 51}");
    CHECK((queued.ok == 51 && queued.latency.max() >= 490ms));
}

TEST_CASE("lifting a throttle releases its queue") {
    const RawServer web(answer_all);
    const RawServer echo(echo_lines);
    Proxy proxy({route_to(web.port()), route_to(echo.port(), false)});
    proxy.set_throttle({{.per_second = 0, .queue = true}});
    Peer browser(proxy.port(0));
    Peer other(proxy.port(1));
    Peer impatient(proxy.port(0));
    for (auto* client : {&browser, &other, &impatient}) client->send(get);
    REQUIRE(await_queued(proxy, 3));
    CHECK(echo.connections() == 0);
    impatient.finish_sending();
    CHECK(impatient.closed_by_other_end());

    proxy.set_throttle(std::nullopt);
    CHECK(browser.read_until("ok") == plain_answer);
    CHECK(other.read_until() == get);
    CHECK(proxy.take_counts().passed == 2);
}

TEST_CASE("a TCP route spends a token on each connection") {
    const RawServer echo(echo_lines);
    Proxy proxy({route_to(echo.port(), false)});
    proxy.set_throttle(one_token);
    Peer first(proxy.port(0));
    const auto large = std::string(8'000'000, 'x') + get;
    first.send(large);
    CHECK((first.read_until() == large));
    CHECK(Peer(proxy.port(0)).read_until().empty());
    CHECK(proxy.take_counts().rejected == 1);
}

TEST_CASE("other protocols, and upgrades, pass as bytes") {
    const RawServer echo(echo_lines);
    const RawServer upgrading([](Peer& client) {
        client.read_until();
        client.send("HTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\n\r\n");
        echo_lines(client);
    });
    Proxy proxy({route_to(echo.port()), route_to(upgrading.port())});
    Peer upgraded(proxy.port(1));
    upgraded.send("GET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n");
    CHECK_THAT(upgraded.read_until(), StartsWith("HTTP/1.1 101 "));
    proxy.set_throttle(shut);
    upgraded.send(get);
    CHECK(upgraded.read_until() == get);

    for (const std::string opening : {"PRI * HTTP/2.0\r\n\r\n", "\x16\x03\x01 hello\r\n\r\n", "PING\r\n\r\n"}) {
        Peer client(proxy.port(0));
        client.send(opening + get);
        CHECK(client.read_until() == opening);
        CHECK(client.read_until() == get);
    }
}

TEST_CASE("both ends of the gateway close together") {
    std::atomic<bool> server_saw_the_end = false;
    const RawServer server([&](Peer& client) {
        if (client.read_until().empty()) server_saw_the_end = true;
        client.send("HTTP/1.0 200 OK\r\n\r\nbye");
    });
    const Proxy proxy({route_to(server.port()), route_to(fixtures::free_port())});
    Peer client(proxy.port(0));
    client.send(get);
    CHECK(client.read_until("bye").starts_with("HTTP/1.0 200"));
    CHECK(client.closed_by_other_end());

    Peer leaving(proxy.port(0));
    leaving.finish_sending();
    CHECK(!leaving.read_until("bye").empty());
    CHECK(server_saw_the_end);
    CHECK(run_http({.url = url_of(proxy.port(1))}, "bursts: {at: 0s, messages: 1}").errors == Errors{{"reset", 1}});
    CHECK_THROWS_WITH(Proxy({{"127.0.0.1", server.port(), "localhost", 1}}), ContainsSubstring("cannot listen"));
}

TEST_CASE("errors and resets strike an open connection, and spared clients pass") {
    const RawServer server(answer_all);
    Proxy proxy({route_to(server.port())});
    Peer client(proxy.port(0));
    proxy.set_impairment({{.error_share = 0.5, .status = 502, .seed = 1}});
    int errors = 0;
    for (int request = 0; request < 200; ++request) {
        client.send(get);
        if (client.read_until().starts_with("HTTP/1.1 502 ")) {
            ++errors;
        } else {
            client.read_until("ok");
        }
    }
    CHECK((errors > 70 && errors < 130 && proxy.take_counts().impaired == errors));

    proxy.set_impairment({{.reset_share = 1}});
    proxy.spare({"127.0.0.1"});
    client.send(get);
    CHECK(client.read_until("ok") == plain_answer);
    proxy.spare({});
    client.send(get);
    CHECK(client.closed_by_other_end());
}

TEST_CASE("the gateway counts the server's own failures") {
    const RawServer server([](Peer& client) {
        for (const auto* status : {"500", "404", "429", "200"}) {
            client.read_until();
            client.send(std::string("HTTP/1.1 ") + status + " X\r\nContent-Length: 2\r\n\r\nok");
        }
    });
    Proxy proxy({route_to(server.port())});
    Peer client(proxy.port(0));
    for (int request = 0; request < 4; ++request) {
        client.send(get);
        client.read_until("ok");
    }
    CHECK(proxy.take_counts().failed == 2);
}

TEST_CASE("a black hole holds bytes until it is lifted, and latency and bandwidth delay them") {
    const RawServer server(echo_lines);
    Proxy proxy({route_to(server.port(), false)});
    Peer client(proxy.port(0));
    const auto echo_under = [&](const gateway::Impairment& impairment, const std::string& line) {
        proxy.set_impairment(impairment);
        const auto began = Clock::now();
        client.send(line);
        CHECK(client.read_until("\n") == line);
        return since(began);
    };
    CHECK(echo_under({.latency = 150ms}, "late\n") >= 150ms);
    CHECK(echo_under({.bytes_per_second = 100'000}, std::string(9'999, 'x') + "\n") >= 190ms);

    proxy.set_impairment({{.black_hole = true}});
    proxy.take_counts();
    client.send("held\n");
    REQUIRE(wait_for([&] { return proxy.take_counts().impaired > 0; }, 10s, {}, 2ms));
    proxy.set_impairment(std::nullopt);
    CHECK(client.read_until("\n") == "held\n");

    proxy.set_impairment({{.error_share = 1}});
    CHECK(Peer(proxy.port(0)).closed_by_other_end());
}
