// What the reports make of a run: the headline, the lanes, the tables, and which chart shows what.

#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/report/charts.hpp"
#include "harness/report/headline.hpp"
#include "tests/unit/report/written.hpp"

namespace peakproof {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

const std::string any_slo = "{http_slo: {load: shoppers, p99: 500ms}}";

report::Headline headline_of(Story story) {
    const auto verdict = story.judge();
    return report::headline(story.run(), verdict);
}

std::int64_t times_in(const std::string& text, const std::string& part) {
    std::int64_t count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

/// Where the first bar of a kind lies in its lane.
std::string bar_in(const std::string& page, const std::string& kind) {
    const auto from = page.find("left:", page.find("<i class=\"" + kind + "\" style"));
    return page.substr(from, page.find('"', from) - from);
}

struct Charted {
    explicit Charted(Story told)
        : story(std::move(told)), sheet(report::draw_charts(story.run(), verdict, workloads_of(story.history))) {}

    std::string linked_from(const CheckResult& check) const {
        return text_at(sheet.charts.at(report::chart_for(check, sheet)), "/title");
    }
    std::string linked_from(const std::string& name) const {
        const auto check = std::ranges::find(verdict.checks, name, &CheckResult::name);
        REQUIRE(check != verdict.checks.end());
        return linked_from(*check);
    }
    /// In thousandths, or null.
    json::value value(const std::string& title, const std::string& label, std::size_t second) const {
        for (const auto& chart : sheet.charts) {
            for (const auto& series : array_at(chart, "/series")) {
                if (text_at(chart, "/title") == title && text_at(series, "/label") == label)
                    return array_at(series, "/thousandths").at(second);
            }
        }
        throw std::runtime_error("no line " + label + " in " + title);
    }

    Story story;
    Verdict verdict = story.judge();
    report::ChartSheet sheet;
};

CheckResult cpu_diagnosis() {
    CheckResult result;
    result.name = result.type = "diagnosis";
    result.question = "What gave way first?";
    result.status = Status::fail;
    result.summary = "web is held back by its CPU limit from 0:21.";
    result.details = {"Throttled in 93% of periods → requests queue."};
    result.when = Span{Story::origin + 21s, Story::origin + 30s};
    result.fixes = {{.object = ObjectRef{"Deployment", "", "web"},
                     .setting = Setting::cpu_limit,
                     .advice = "Raise the limit.",
                     .container = "main",
                     .stated_at = StatedAt{"resources.limits.cpu", "chart/values.yaml", 41}},
                    {.advice = "Run more pods.", .stated_at = StatedAt{"replicas", "web.yaml"}}};
    result.fix = result.fixes[0].words() + " " + result.fixes[1].words();
    return result;
}

}  // namespace

TEST_CASE("every format leads with what users felt, and then the worst stretch") {
    Story story(any_slo);
    story.during({5s, 7s}, {.failed = 10}), story.during({40s, 50s}, {.failed = 70});
    const Written written(story);
    CHECK_THAT(written.terminal,
               StartsWith("NO-GO  month-end on embedded   12% of 6,000 requests failed\n"
                          "1 of 1 check failed. Most failed in the 10 s from 0:40: 70% of 1,000 requests.\n"));
    CHECK_THAT(written["report.md"], StartsWith("## NO-GO: month-end\n\n**12% of 6,000 requests failed.** "));
    CHECK(written["report.html"].contains(R"(</h1><p class="lead">12% of 6,000 requests failed.</p>)"));
    CHECK(text_at(json::parse(written["verdict.json"]), "/headline") == "12% of 6,000 requests failed");
}

TEST_CASE("the headline fits what was felt") {
    Story story(any_slo);
    std::string lead;
    SECTION("nothing") {
        lead = "none of 6,000 requests failed";
    }
    SECTION("a few failures") {
        story.during({58s, 59s}, {.failed = 3}), lead = "3 of 6,000 requests failed";
        CHECK(headline_of(story).rest.ends_with("in the 10 s from 0:50: 3 of 1,000 requests."));
    }
    SECTION("nearly all is not all") {
        story.during({0s, 60s}, {.failed = 100}), story.during({5s, 6s}, {.failed = 99});
        lead = "5,999 of 6,000 requests failed";
    }
    SECTION("slow answers") {
        story.during({0s, 6s}, {.latency = 2s}), lead = "10% of 6,000 requests took over 500 ms";
    }
    SECTION("what was never sent, or was cut off, reached no user") {
        story.during({5s, 6s}, {.failed = 5, .error = "not_sent"});
        story.during({59s, 60s}, {.failed = 50, .error = "interrupted"});
        lead = "none of 5,945 requests failed";
    }
    SECTION("a backlog") {
        story = Story("{kafka_lag: {group: workers, topic: orders, max: 5s}}", kafka_keys);
        story.consume(20), lead = "messages waited up to 41.2 s";
    }
    SECTION("a failure that no user felt") {
        story = Story("{db_connections: {database: orders}}");
        story.limit(-5s, 40), story.pod({.pool = 20}), lead = "1 of 2 checks failed";
        CHECK(headline_of(story).rest == "None of 6,000 requests failed.");
    }
    CHECK(headline_of(story).lead == lead);
}

TEST_CASE("a diagnosis leads with its own words, has a line for each fix, and is not counted as a check") {
    Story story(any_slo);
    story.during({20s, 30s}, {.failed = 50});
    const Written written(story, nullptr,
                          [](Verdict& verdict) { verdict.checks.insert(verdict.checks.begin(), cpu_diagnosis()); });
    CHECK_THAT(written.terminal, ContainsSubstring("\n1 of 1 check failed."));
    CHECK_THAT(written.terminal, ContainsSubstring("\n\n✗ web is held back by its CPU limit from 0:21.\n"
                                                   "    Throttled in 93% of periods → requests queue.\n"
                                                   "    Fix: Raise the limit.") &&
                                     ContainsSubstring("\n    Fix: Run more pods."));
    CHECK(written["report.html"].contains("<h3>web is held back by its CPU limit from 0:21. <a"));
    const auto fixes = json::parse(written["verdict.json"]).at_pointer("/checks/0/fixes");
    CHECK(text_at(fixes, "/0/container") == "main");
    CHECK(fixes.at_pointer("/0/stated_at") ==
          json::object{{"key", "resources.limits.cpu"}, {"file", "chart/values.yaml"}, {"line", 41}});
    CHECK(fixes.at_pointer("/1/stated_at/line").is_null());
}

TEST_CASE("the red lanes are the pods that the check blames, for the seconds that it gives") {
    Story story("{probes_gate_traffic: {service: web}}");
    // The old pod fails too from 0:40, so the last new one is not to blame.
    story.answers(story.pod({}), {0s, 60s}, Span{40s, 50s});
    story.answers(story.pod({.started = 9s}), {10s, 35s}, Span{10s, 14s});
    story.answers(story.pod({.started = 19s}), {20s, 35s});
    story.answers(story.pod({.started = 40s}), {41s, 60s}, Span{41s, 50s});
    const Written written(story);
    const auto page = written["report.html"];
    CHECK_THAT(written.terminal, ContainsSubstring("1 of 3 new pods failed requests for 4 s"));
    CHECK(times_in(page, R"(<i class="failing" style)") == 1);
    for (const auto* row : {"<td>web-1</td><td>–</td>", "<td>web-2</td><td>4 s</td>", "<td>web-3</td><td>no</td>",
                            "<td>web-4</td><td>unknown</td>"})
        CHECK(page.contains(row));
}

TEST_CASE("a pod that never answered well stays red when requests stop") {
    Story story("{probes_gate_traffic: {service: web}}");
    story.answers(story.pod({.started = 9s}), {10s, 20s}, Span{10s, 21s});
    const auto page = Written(story)["report.html"];
    CHECK(bar_in(page, "failing") == bar_in(page, "ready"));
}

TEST_CASE("a pod that lost Ready shows each time that it did") {
    Story story(any_slo);
    story.pod({.terminating = 50s, .gone = 55s});
    auto state = static_cast<PodState>(story.history.all<PodState>().front());
    for (const auto at : {10s, 20s, 30s}) {
        state.ready = false, story.add(at, state);
        state.ready = true, story.add(at + 4s, state);
    }
    state.ready = false, state.terminating = true, story.add(51s, state);
    const auto page = Written(story)["report.html"];
    CHECK(times_in(page, R"(<i class="unready" style)") == 3);
    CHECK(bar_in(page, "unready") == "left:10.00%;width:4.00%");
    CHECK(page.contains("<td>3 times, for 12 s</td>"));
    CHECK(page.contains("<details open><summary>web <small>1 pod, 1 in trouble"));
}

TEST_CASE("the budget has a row for all that its totals include") {
    Story story("{db_connections: {database: orders}}");
    story.limit(-5s, 400), story.pod({.pool = 5});
    story.add(1s, ConnectionsChanged{"orders", true, {{"10.9.9.9", "reports", "", "shop", 7}}});
    story.add(-20s, PredictedBudget{"orders", 370, 25, 30, 40, {{"web", 5, 1, 2, 4}, {"nightly", 10, 2, 2, 2}}});
    CHECK_THAT(Written(story)["report.md"],
               ContainsSubstring("| nightly | 2 × 10 = 20 | 2 × 10 = 20 | 2 × 10 = 20 | – | none seen |\n"
                                 "| Traced to no workload | – | – | – | 7 | – |\n"
                                 "| All at once | 25 | 30 | 40 | 12 | 12 |"));
}

TEST_CASE("what was not tested is only what this system has") {
    Story story(any_slo);
    story.workload(-10s, 1), story.autoscaler(-10s, 1, 4, 1), story.pod({}), story.pod({.started = 20s});
    const auto text = Written(story)["report.md"];
    const auto from = text.find("### What this run did not test");
    const auto section = text.substr(from, text.find("###", from + 1) - from);
    CHECK_THAT(section, ContainsSubstring("any are to spare on orders") && ContainsSubstring("in time for web") &&
                            ContainsSubstring("| New pods |"));
    CHECK(times_in(section, "would ask") == 3);
}

TEST_CASE("a saturated host is flagged beside the verdict, and a busy moment is not") {
    Story story(any_slo);
    auto briefly = story;
    story.saturate({1s, 30s}), briefly.saturate({1s, 3s});
    const Written written(story);
    const auto page = written["report.html"];
    for (const auto& text : {written.terminal, written["report.md"], page.substr(0, page.find("</header>"))})
        CHECK(text.contains("had no CPU to spare for 50% of the time under load"));
    Story long_run(any_slo, "", 600s);
    long_run.saturate({20s, 30s});
    CHECK(Written(long_run).terminal.contains("no CPU to spare"));
    CHECK(!Written(briefly).terminal.contains("no CPU to spare"));
}

TEST_CASE("sockets add up over a workload's pods, though their nodes are looked at apart") {
    Story story(any_slo);
    const auto pods = {story.pod({}), story.pod({})};
    const ObjectRef callee{"Pod", "", story.pod({.workload = "pay"})};
    Duration offset = 100ms;
    for (const auto& pod : pods) {
        for (auto at = 0s; at < 60s; at += 2s) {
            const std::int64_t stuck = at >= 30s ? 4 : 0;
            story.add(at + offset,
                      PodSockets{{{pod, 2 * stuck, stuck, {{callee, 5, stuck}, {{"Pod", "", "peakproof-agent"}, 3}}},
                                  {"peakproof-agent", 99}}});
        }
        offset += 500ms;
    }
    CHECK_THAT(Written(story)["report.md"], ContainsSubstring("--- |\n| web | pay | 10 | 3.9 | 8 |\n\n"));
    const Charted charted(story);
    const std::string title = "web: where requests waited";
    CHECK(charted.value(title, "not yet read", 41) == 16'000);
    CHECK(charted.value(title, "waiting for pay", 29) == 0);
    CHECK(charted.value(title, "waiting for pay", 30) == 8'000);
    CHECK(charted.value(title, "in hand", 70).is_null());
}

TEST_CASE("a reading is drawn in the second that it tells of") {
    Story story(any_slo);
    story.container(story.pod({}), {0s, 60s}, [](Duration at, auto& used) { used.cpu = at == 21s ? 200ms : 50ms; });
    story.add(20s, Transactions{"orders"}), story.add(21s, Transactions{"orders", 9, 1, 1s, 7});
    const Charted charted(story);
    CHECK(charted.value("web: CPU, in millicores", "busiest pod", 20) == 200'000);
    CHECK(charted.value("web: CPU, in millicores", "busiest pod", 21) == 50'000);
    CHECK(charted.value("orders: sessions at work", "waiting for a lock", 20) == 7'000);
    auto locked = cpu_diagnosis();
    locked.cause = "database_locked", locked.fixes.clear();
    CHECK(charted.linked_from(locked) == "orders: sessions at work");
}

TEST_CASE("a check links to its own chart") {
    const Charted launched(month_end(20, true));
    CHECK(launched.linked_from("db_connections") == "orders: database connections");
    CHECK(launched.linked_from("http_slo") == "shoppers: requests a second");
    CHECK(launched.linked_from("kafka_lag") == "workers: lag on orders");
    CHECK(launched.linked_from("scales_out") == "web: pods");
    CHECK(launched.linked_from("probes_gate_traffic") == "web: pods");

    Story story(
        any_slo +
            ", {redis_memory: {redis: cache}}, {queue_backlog: {backlog: {sql: waiting, database: orders}, max: 5}}",
        "redis: {cache: {url: 'redis://cache'}}");
    story.during({20s, 30s}, {.latency = 2s}), story.container(story.pod({}), {0s, 60s});
    story.add(0s, RedisState{"cache", 100, 1000}), story.gauge("waiting", [](double second) { return second; });
    const Charted slow(story);
    CHECK(slow.linked_from("http_slo") == "shoppers: latency");
    CHECK(slow.linked_from("redis_memory") == "cache: Redis's memory");
    CHECK(slow.linked_from("queue_backlog") == "orders: waiting");
    CHECK(slow.linked_from(cpu_diagnosis()) == "web: CPU, in millicores");
}

}  // namespace peakproof
