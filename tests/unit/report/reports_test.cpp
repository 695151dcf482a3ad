#include "harness/report/reports.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/report/charts.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/wording.hpp"
#include "tests/unit/report/written.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

const std::string markup = R"(</script></pre>"'><img src=x class=intruder><!-- ]]> {} | [a](b) `)";
const std::string awkward = markup + "\x1b[2J\r\n\u202E\xff";

Story awkward_story() {
    auto story = month_end(20, true);
    story.scenario.name = story.scenario.description = story.history.header.command = awkward;
    story.history.header.scenario.overrides[awkward] = story.history.header.scenario.params[awkward] = awkward;
    story.scenario.checks[0].name = story.scenario.faults[0].name = awkward;
    story.fault(awkward, {30s, 45s});
    story.pod({.started = 5s, .pool = 1, .workload = awkward});
    story.add(9s, PodLog{awkward, "first line\n" + awkward});
    story.add(9s, ClusterEvent{awkward, awkward, awkward, awkward});
    story.add(9s, Drift{awkward, awkward, awkward, awkward, true});
    story.add(9s, Gap{SourceId::watch(awkward), 31s, awkward});
    story.add(9s, OutsideCall{awkward, awkward});
    return story;
}

Comparison compared(Story before, Story after) {
    const auto earlier = before.judge();
    return compare(before.run(), earlier, after.run(), after.judge());
}

}  // namespace

TEST_CASE("verdict.json keeps its contract") {
    const auto verdict = json::parse(Written(month_end(20, true))["verdict.json"]);
    CHECK(integer_at(verdict, "/format") == 1);
    CHECK(text_at(verdict, "/verdict") == "no-go");
    CHECK(text_at(verdict, "/checks/0/status") == "fail");
    CHECK(text_at(verdict, "/checks/0/cause") == "connections_exhausted");
    CHECK(text_at(verdict, "/checks/0/evidence/workload") == "web");
    CHECK(verdict.at_pointer("/checks/4/cause").is_null());
    CHECK(verdict.at_pointer("/checks/4/fix").is_null());
    CHECK(verdict.at_pointer("/faults/1") == json::object{{"name", "rolling_deploy"},
                                                          {"type", "rolling_deploy"},
                                                          {"applied", true},
                                                          {"observed", true},
                                                          {"reverted", true}});
    CHECK(integer_at(verdict, "/load/0/ok") == 2200);
    CHECK(verdict.at_pointer("/load/0/latency_ms/p50").to_number<double>() > 4.9);
    CHECK(verdict.at("outside_hosts") == json::array{});
    auto fix = verdict.at_pointer("/checks/0/fixes/0").as_object();
    CHECK(fix.at("words") == verdict.at_pointer("/checks/0/fix"));
    fix.erase("words");
    CHECK(fix == json::parse(R"({"object": {"kind": "Deployment", "namespace": "shop", "name": "web"},
        "container": null, "stated_at": null, "setting": "pool_size", "from": 20, "to": 6, "bound": "at_most"})"));
    CHECK(integer_at(verdict, "/checks/3/exposure/tried") == 2200);
}

TEST_CASE("what a pass did not show is beside its answer in every format") {
    Story story("{db_connections: {database: orders}}");
    story.limit(-5s, 400), story.pod({.pool = 5}), story.watched.erase("log/orders");
    const Written written(story);
    for (const auto& text : {written.terminal, written["report.md"], written["junit.xml"], written["report.html"]})
        CHECK_THAT(text, ContainsSubstring("Not shown: whether a login was refused"));
    CHECK(written["report.html"].contains("<b>Yes, as far as was seen</b>"));
    CHECK(text_at(json::parse(written["verdict.json"]), "/checks/0/not_shown/0/code") == "refusals_unseen");
}

TEST_CASE("outside hosts are named, stand in no GO's way, and may explain a failure") {
    Story story("{http_slo: {load: shoppers}}");
    for (const auto* host : {"pay.example", "mail.example", "pay.example"}) story.add(5s, OutsideCall{host, "web"});
    const Written written(story);
    CHECK_THAT(written.terminal, StartsWith("GO"));
    for (const auto& text : {written.terminal, written["report.md"], written["report.html"]})
        CHECK_THAT(text, ContainsSubstring("Not shown: how the system works with mail.example, pay.example"));
    CHECK(json::parse(written["verdict.json"]).at("outside_hosts") == json::array{"mail.example", "pay.example"});
    story.during({20s, 22s}, {.failed = 50});
    CHECK_THAT(Written(story).terminal, ContainsSubstring("pay.example, outside the lab, which may explain it"));
}

TEST_CASE("the headline names the run, and how it was unlike production") {
    auto story = month_end(20, true);
    story.history.header.scenario.variant = "as-launched";
    story.history.header.scenario.overrides = {{"pool", "20"}};
    story.add(-20s, ClusterFacts{.kind = "kind", .differences = {"the HPA decides every 5 s"}});
    const Written written(story);
    CHECK_THAT(written.terminal, StartsWith("NO-GO  month-end (as-launched, pool=20) on kind   2.9% of 78,720 requests "
                                            "failed\n3 of 6 checks failed. "));
    CHECK_THAT(written.terminal,
               ContainsSubstring("\nUnlike production: the HPA decides every 5 s.\n\n"
                                 "✗ db_connections  the database orders ran out of connections at 0:4"));
    CHECK_THAT(written["report.md"], ContainsSubstring("| web | 24 × 20 = 480 | 30 × 20 = 600 | 48 × 20 = 960 |"));
    CHECK(written.suite().get<int>("<xmlattr>.failures") == 3);
}

TEST_CASE("a run that never began still has every report, and is not green") {
    Story story("{http_slo: {load: shoppers}}");
    const History empty{};
    const Run run{story.scenario, empty};
    const TemporaryDirectory folder;
    write_reports(run, judge(run), folder.path(), "-set-1");
    CHECK(json::parse(read_file(folder.path() / "verdict-set-1.json")).at_pointer("/load/0/latency_ms/p99").is_null());
    CHECK_THAT(read_file(folder.path() / "junit-set-1.xml"), ContainsSubstring(R"(<error type="history_cut_short")"));
    CHECK_THAT(read_file(folder.path() / "report-set-1.html"), ContainsSubstring("<b>INCONCLUSIVE</b>"));
}

TEST_CASE("a waiver shows beside the verdict") {
    const Written written(
        Story("{http_slo: {load: shoppers}}, {http_slo: {load: shoppers, p99: 1ms, waiver: {reason: new index due, "
              "expires: 2030-02-28}}}"));
    const auto page = written["report.html"];
    CHECK_THAT(page.substr(0, page.find("</header>")), ContainsSubstring("Waived until 2030-02-28: new index due"));
    CHECK_THAT(
        written.terminal,
        StartsWith(
            "GO  month-end on embedded   all 6,000 requests took over 1 ms\n1 of 2 checks passed, 1 failure waived."));
    CHECK(written.suite().get<int>("<xmlattr>.skipped") == 1);
}

TEST_CASE("the banner says where the run was, and a pass in a partial run is not a plain yes") {
    Story story("{http_slo: {load: shoppers}}");
    story.add(-20s, ClusterFacts{.kind = "kind", .differences = {"the HPA decides every 5 s"}});
    const auto whole = Written(story)["report.html"];
    CHECK_THAT(whole.substr(0, whole.find("</header>")),
               ContainsSubstring("on a lab on one machine (kind). Unlike production: the HPA decides every 5 s."));
    CHECK(whole.contains("<b>Yes</b>"));
    story.ending.reset();
    CHECK(Written(story)["report.html"].contains("<b>Yes, in what ran</b>"));
}

TEST_CASE("scale-up shows a backlog that drained before the pods were Ready") {
    CHECK_THAT(Written(month_end(5, false))["report.md"],
               ContainsSubstring("| The backlog on orders had already drained | 0:2"));
}

TEST_CASE("text from a cluster stays text in every format") {
    const Written written(awkward_story());
    for (const auto& text : {written.terminal, written["report.md"], written["junit.xml"], written["report.html"]}) {
        CHECK(text.find_first_of("\x1b\r\xff") == std::string::npos);
        CHECK(!text.contains("\u202E"));
    }
    CHECK(!written["report.html"].contains("<img"));
    CHECK_THAT(written["report.md"],
               ContainsSubstring(R"(\>\<img src=x class=intruder\>\<!-- \]\]\> {} \| \[a\](b) \`)"));
    CHECK_THAT(written.suite().get<std::string>("<xmlattr>.name"), StartsWith(markup));
    CHECK_THAT(text_at(json::parse(written["verdict.json"]), "/scenario"), StartsWith(markup));
}

TEST_CASE("any bytes become printable UTF-8") {
    CHECK(printable("é\t✓\n𝄞") == "é ✓ 𝄞");
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        std::string bytes(random() % 8, '\0');
        for (auto& byte : bytes) byte = static_cast<char>(random());
        const auto clean = printable(bytes);
        REQUIRE(json::parse(json::serialize(json::value(clean))) == json::value(printable(clean)));
    }
}

TEST_CASE("thinning keeps a spike and a dip that last a second") {
    Story story("{http_slo: {load: shoppers}}", "", 4000s);
    story.watched.clear();
    story.during({2001s, 2002s}, {.failed = 77, .latency = 2s});
    story.limit(-5s, 400);
    for (const auto& [at, count] : {std::pair(3001100ms, 333), {3001200ms, 5}}) {
        story.add(at, ConnectionsChanged{"orders", true, {{"", "shop", "", "shop", count}}});
    }
    const auto verdict = story.judge();
    const auto sheet = report::draw_charts(story.run(), verdict, {});
    const json::value data{{"charts", sheet.charts}};
    const auto at = [&](const std::string& series, std::size_t second) {
        const auto& values = array_at(data, series + "/thousandths");
        CHECK(values.size() <= 1500);
        return values.at(second / static_cast<std::size_t>(sheet.step / 1s)).as_int64() / 1000;
    };
    CHECK(at("/charts/0/series/1", 2001) == 23);
    CHECK(at("/charts/0/series/2", 2001) == 77);
    CHECK(at("/charts/1/series/1", 2001) >= 2000);
    CHECK(at("/charts/2/series/0", 3001) == 333);
    CHECK(at("/charts/2/series/0", 3010) == 5);
}

TEST_CASE("compare tells a regression from noise") {
    const auto with_latency = [](Duration latency) {
        Story story("{http_slo: {load: shoppers}}");
        story.during({0s, 60s}, {.latency = latency});
        return story;
    };
    CHECK(compared(with_latency(4ms), with_latency(12ms)).results.empty());
    CHECK(compared(with_latency(1000ms), with_latency(1200ms)).results.empty());
    CHECK(exit_code(compared(with_latency(1000ms), with_latency(1300ms))) == ExitCode::no_go);
    CHECK(exit_code(compared(with_latency(1300ms), with_latency(1000ms))) == ExitCode::go);
    auto unfinished = with_latency(1300ms);
    unfinished.ending.reset();
    CHECK(exit_code(compared(with_latency(1000ms), unfinished)) == ExitCode::inconclusive);

    auto launched = month_end(20, true);
    launched.history.header.scenario.params["pool"] = "20";
    const auto comparison = compared(month_end(5, false), launched);
    CHECK_THAT(terminal_summary(comparison),
               ContainsSubstring("params.pool  none → 20") &&
                   ContainsSubstring("✗ db_connections  pass → fail (connections_exhausted)"));
    CHECK_THAT(Written(launched, &comparison)["report.md"], ContainsSubstring("| **verdict** | **GO** | **NO-GO** |"));
}

TEST_CASE("compare counts no verdict as a regression, and no pass in a partial run as a gain") {
    Story passing("{http_slo: {load: shoppers}}");
    auto failing = passing;
    failing.during({20s, 21s}, {.failed = 100});
    CHECK_THAT(terminal_summary(compared(passing, failing)),
               StartsWith("2 regressions since"));  // And the failed share.
    CHECK_THAT(terminal_summary(compared(failing, passing)), ContainsSubstring("✓ http_slo"));
    passing.ending.reset();
    CHECK_THAT(terminal_summary(compared(failing, passing)), ContainsSubstring("\n  http_slo  fail"));
}

TEST_CASE("compare follows a check that has moved in the list") {
    const std::string slo = "{http_slo: {load: shoppers}}";
    const auto changes = compared(Story(slo), Story("{db_connections: {database: orders}}, " + slo)).settings;
    REQUIRE(changes.size() == 1);
    CHECK(changes[0].what == "checks.db_connections.database");
}

TEST_CASE("the page draws, zooms and keeps awkward text as text in Chromium", "[slow]") {
    const Written written(awkward_story());
    const auto found = in_chromium(written, R"js(
        const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
        const picture = () => all("canvas").at(-1).toDataURL();
        const before = picture();
        all("a[data-at]")[0].click();
        const found = {errors,
            placed: all(".where")[0].offsetHeight > 0, intruders: all(".intruder").length, drawn: all("canvas").filter(inked).length, zoomed: picture() !== before,
            cursors: [...new Set(all(".u-series:first-child .u-value").map((cell) => cell.textContent))],
            overflows: document.documentElement.scrollWidth > innerWidth, heading: all("h1 span")[0].textContent,
            titles: all(".u-title").map((title) => title.textContent).join(), log: all("pre")[0].textContent};
        dispatchEvent(new Event("beforeprint"));
        found.unprinted = all("#trust details:not([open])").length;
    )js");
    CHECK(found.at("errors") == json::array{});
    CHECK(found.at("intruders") == 0);
    CHECK(found.at("unprinted") == 0);
    CHECK(found.at("placed") == true);
    CHECK(found.at("drawn") == 7);
    CHECK(found.at("zoomed") == true);
    CHECK(found.at("cursors") == json::array{"0:41"});
    CHECK(found.at("overflows") == false);
    CHECK_THAT(text_at(found, "/heading"), StartsWith(markup));
    CHECK_THAT(text_at(found, "/titles"), ContainsSubstring(markup));
    CHECK_THAT(text_at(found, "/log"), StartsWith("first line\n" + markup));
}

TEST_CASE("a second of latency between idle seconds is drawn", "[slow]") {
    const auto chart_with = [](Duration latency) {
        Story story("{http_slo: {load: shoppers, p99: 500ms}}");
        story.during({20s, 40s}, {.requests = 0});
        story.during({30s, 31s}, {.latency = latency});
        return in_chromium(Written(story), R"js(const found = {picture: all("canvas")[1].toDataURL()};)js");
    };
    const bool differs = chart_with(200ms) != chart_with(400ms);
    CHECK(differs);
}
