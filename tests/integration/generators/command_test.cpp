#include <fstream>
#include <mutex>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/http_server.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/integration/generators/rig.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Printed : ProgramResult {
    double at(std::string_view pointer) const { return value_at(json::parse(output), pointer).to_number<double>(); }
};

/// `launcher` is a program that runs the rest of its arguments.
Printed load(const std::string& options, std::vector<std::string> launcher = {}) {
    launcher.insert(launcher.end(), {PEAKPROOF_PROGRAM_DIR "/peakproof", "load", "--json"});
    launcher.append_range(split(options, ' '));
    Printed printed{run_program({launcher})};
    UNSCOPED_INFO(printed.output << printed.errors);
    return printed;
}

}  // namespace

TEST_CASE("a frozen server shows in the latency of every request that it delayed") {
    std::atomic<int> requests = 0;
    std::atomic<Clock::time_point> thaw;
    const RawServer server([&](Peer& client) {
        for (; !client.read_until().empty(); client.send(plain_answer)) {
            if (++requests == 500) thaw = Clock::now() + 6s;
            std::this_thread::sleep_until(thaw.load());
        }
    });
    // One connection limit that the freeze exhausts, and one that it does not.
    const RawServer twin([&](Peer& client) {
        for (; !client.read_until().empty(); client.send(plain_answer)) std::this_thread::sleep_until(thaw.load());
    });
    const std::string options = " --rate 500 --duration 10s --timeout 10s";
    ProgramResult capped;
    std::jthread beside([&] {
        capped = run_program({split(
            PEAKPROOF_PROGRAM_DIR "/peakproof load --json --connections 10 " + url_of(twin.port()) + options, ' ')});
    });
    const auto uncapped = load(url_of(server.port()) + options);
    beside.join();
    for (const auto& printed : {uncapped, Printed{capped}}) {
        INFO(printed.output << printed.errors);
        CHECK(printed.exit_code == 0);
        CHECK((printed.at("/scheduled") == 5000 && printed.at("/sent") == 5000 && printed.at("/ok") == 5000 &&
               printed.at("/failed") == 0));
        CHECK((printed.at("/latency_ms/p50") > 900 && printed.at("/latency_ms/p50") < 2000));
        CHECK((printed.at("/latency_ms/p99") > 5800 && printed.at("/latency_ms/p99") < 6900));
    }
}

TEST_CASE("a generator short of CPU, descriptors or connections is INCONCLUSIVE", "[uninstrumented]") {
    const RawServer quick(answer_all);
    const RawServer slow([](Peer& client) {
        for (; !client.read_until().empty(); client.send(plain_answer)) std::this_thread::sleep_for(100ms);
    });
    const auto inconclusive = [](const Printed& printed, const std::string& requested) {
        CHECK(printed.exit_code == 2);
        CHECK_THAT(printed.errors, ContainsSubstring("requested " + requested + "/s, achieved "));
        CHECK(printed.at("/achieved_rate") < printed.at("/requested_rate"));
    };
    inconclusive(load(url_of(quick.port()) + " --rate 10000000 --duration 200ms --timeout 400ms --connections 16"),
                 "10,000,000");
    inconclusive(load(url_of(slow.port()) + " --rate 200 --duration 500ms --timeout 400ms --connections 2"), "200");
    inconclusive(load(url_of(slow.port()) + " --rate 400 --duration 500ms", {"prlimit", "--nofile=24"}), "400");
}

TEST_CASE("load shares its schedule between threads, and reads a file") {
    std::mutex mutex;
    std::set<std::string> requests;
    const RawServer server([&](Peer& client) {
        for (std::string request; !(request = client.read_until()).empty(); client.send(plain_answer)) {
            const std::scoped_lock lock(mutex);
            requests.insert(request);
        }
    });
    const TemporaryDirectory folder;
    write_file(folder.path() / "rows.csv", "who\nann\n");
    write_file(
        folder.path() / "load.yaml",
        "http: {data: {file: rows.csv}, mix: {tag: t, path: '/{{data.who}}/{{n}}'}}\nbursts: {at: 0s, messages: 100}");
    const auto printed = load(url_of(server.port()) + " --threads 3 --connections 5 -H A:b --file " +
                              (folder.path() / "load.yaml").string());
    const std::scoped_lock lock(mutex);
    CHECK((printed.at("/ok") == 100 && printed.at("/tags/t/ok") == 100 && requests.size() == 100 &&
           server.connections() <= 5));
    CHECK_THAT(*requests.begin(), ContainsSubstring("GET /ann/0 ") && ContainsSubstring("A: b\r\n"));
}

TEST_CASE("new connections follow a name to its new address") {
    const TemporaryDirectory folder;
    const auto hosts = folder.path() / "hosts";
    write_file(hosts, "127.0.0.1 shop.test\n");
    std::atomic<int> at_first = 0;
    std::atomic<int> at_second = 0;
    const http::Server first({}, [&](const http::Request&) {
        // In place, since the mount follows the file and not its name, and the name must never be missing.
        if (++at_first == 1) std::fstream(hosts) << "127.0.0.2";
        return http::Response{};
    });
    const http::Server second({.address = "127.0.0.2", .port = first.port()}, [&](const http::Request&) {
        ++at_second;
        return http::Response{};
    });
    write_file(folder.path() / "load.yaml", "http: {dns_refresh: 100ms, connection_lifetime: 0}");
    const auto printed =
        load("http://shop.test:" + std::to_string(first.port()) + "/ --rate 50 --duration 1s --file " +
                 (folder.path() / "load.yaml").string(),
             {"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" /etc/hosts && exec "$@")", hosts});
    CHECK((printed.at("/ok") == 50 && at_first > 0 && at_second > 0));
}

TEST_CASE("a body that never ends takes bounded memory, even where it is searched and captured from",
          "[uninstrumented]") {
    const RawServer server([](Peer& client) {
        client.read_until();
        client.send("HTTP/1.1 200 OK\r\n\r\n");
        for (const std::string block(1 << 20, 'x'); client.send(block);) continue;
    });
    const TemporaryDirectory folder;
    const auto file = folder.path() / "load.yaml";
    write_file(file,
               "http: {timeout: 1s, mix: {expect: {body_contains: y}, capture: {id: {json: /id}}}}\n"
               "bursts: {at: 0s, messages: 2}");
    for (const auto* loop : {"", " --epoll"}) {
        const auto printed =
            load(url_of(server.port()) + " --file " + file.string() + loop, {"prlimit", "--data=100000000"});
        CHECK(printed.at("/errors/timeout") == 2);
    }
}

TEST_CASE("an interrupt prints what there is") {
    const RawServer server(answer_all);
    const auto printed = load(url_of(server.port()) + " --rate max --connections 2 --duration 1h",
                              {"timeout", "--preserve-status", "--signal=INT", "1"});
    CHECK(printed.exit_code == 130);
    CHECK((printed.at("/ok") > 0 && printed.at("/failed") == 0));
}

TEST_CASE("bad options are refused before anything is sent") {
    const RawServer server(answer_all);
    for (const auto* options :
         {"", " --rate 0", " --rate -1", " --rate fast", " --rate 1 --duration 0s", " --rate 1 --duration 5",
          " --rate 1 --connections 0", " --rate 1 --threads 0", " --rate 1 --threads 2 --connections 1",
          " --rate 1 --timeout 0", " --rate 1 -H nocolon", " --file missing.yaml"}) {
        INFO(options);
        CHECK(load(url_of(server.port()) + options).exit_code == 3);
    }
    CHECK(load("shop/plan --rate 1").exit_code == 3);
    CHECK(server.connections() == 0);
}
