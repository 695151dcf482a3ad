#include "harness/conductor/fail_fast.hpp"

#include <catch2/catch_test_macros.hpp>

#include "checks/check_types.hpp"
#include "model/history/history_file.hpp"

using namespace peakproof;

namespace {

/// A run of two agents, whose history is written second by second.
class GrowingRun {
public:
    GrowingRun() { add("cli", PhaseBegan{Phase::load}); }

    /// Each agent sends 100 requests a second. One that is not given a number of failures reports nothing.
    void play(Duration length, std::optional<std::int64_t> first, std::optional<std::int64_t> second) {
        for (const auto end = now_ + length; now_ < end;) {
            now_ += 1s;
            add("agent-0", HostSample{0.2});
            if (first) report("agent-0", *first);
            if (second) report("agent-1", *second);
        }
        writer_.flush();
    }

    std::optional<std::string> look() { return judge_.look(); }

private:
    static Header header() {
        Header header{.started = "2030-01-31T09:00:00Z"};
        header.scenario.source = header.scenario.resolved = json::parse(R"({"name": "growing", "agents": 2,
            "load": {"users": {"http": {"url": "http://web/"}, "rate": [{"hold": "200/s", "for": "1h"}]}},
            "checks": [{"http_slo": {"load": "users", "errors": "10%"}}]})");
        return header;
    }

    void add(const std::string& source, Event event) {
        writer_.append({now_, source, sequences_[source]++, std::move(event)});
    }

    void report(const std::string& agent, std::int64_t failed) {
        for (auto& start = reported_[agent]; start < now_; start += 1s)
            add(agent, LoadWindow{"users", "", start, 100, 100, 100 - failed, failed});
    }

    TemporaryDirectory folder_;
    Secrets secrets_;
    HistoryWriter writer_{folder_.path() / history_file_name, header(), secrets_};
    EarlyJudge judge_{folder_.path() / history_file_name, {.checks = check_types()}};
    Duration now_{};
    std::map<std::string, std::int64_t> sequences_;
    std::map<std::string, Duration> reported_;
};

}  // namespace

TEST_CASE("a failure is found within seconds, however late in the run") {
    GrowingRun run;
    run.play(10min, 0, 0);
    CHECK_FALSE(run.look());
    run.play(8s, 100, 100);
    CHECK(run.look() == "http_slo");
}

TEST_CASE("one agent's failures are not judged before the other has told of the same seconds") {
    GrowingRun run;
    run.play(20s, 0, 0);
    run.play(30s, 15, std::nullopt);
    CHECK_FALSE(run.look());
    run.play(1s, 15, 0);
    CHECK_FALSE(run.look());
    run.play(20s, 15, 15);
    CHECK(run.look() == "http_slo");
}

TEST_CASE("old samples are forgotten, and what they said of sessions and pods is not") {
    RecentHistory recent(1);
    recent.add({.event = PodState{.name = "web-1"}});
    recent.add({.event = ConnectionsChanged{"orders", true, {{.address = "steady", .count = 5}}}});
    for (Duration at = 1s; at <= 1h; at += 1s) {
        recent.add({.at = at, .event = HostSample{}});
        recent.add({.at = at, .event = ConnectionsChanged{"orders", true, {{.address = "busy", .count = at / 1s}}}});
    }
    const auto history = recent.history();
    CHECK(history.all<HostSample>().size() == 301);
    CHECK(history.all<ConnectionsChanged>().size() <= 301);
    CHECK(history.all<PodState>().size() == 1);
    const auto& oldest = history.all<ConnectionsChanged>().front();
    REQUIRE(oldest.groups.size() == 2);
    CHECK(oldest.groups[0].count == 5);
    CHECK(oldest.groups[1].count == oldest.at / 1s);
}
