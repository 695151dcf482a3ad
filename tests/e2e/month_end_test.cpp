#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string month_end = source_folder / "scenarios/month-end";

// kind is slow to start, so its runs share a cluster, which goes with the private engine.
fs::path state_with_cluster() {
    if (provider() != "kind") return {};
    output_of({.arguments = {"peakproof", "cluster", "up", "--cluster", "kind"}, .timeout = 10min});
    return environment_value("XDG_STATE_HOME").value();
}

Rehearsal month_end_with(Words flags) {
    static const auto state = state_with_cluster();
    flags.insert(flags.begin(), {month_end, "--cluster", provider()});
    return Rehearsal(std::move(flags), "run", state);
}

// Each is run once, for the cases that read it.
const Rehearsal& as_written() {
    static auto run = month_end_with({});
    run.expect_exit(0);
    return run;
}

const Rehearsal& as_launched() {
    static auto run = month_end_with({"--variant", "as-launched"});
    run.expect_exit(1);
    return run;
}

}  // namespace

TEST_CASE("month-end holds", "[month-end]") {
    const auto& run = as_written();
    const auto verdict = run.verdict();
    CHECK(text_at(verdict, "/verdict") == "go");
    CHECK(array_at(verdict, "/checks").size() == 8);  // Its own five, and three that every run has.
    CHECK(array_at(verdict, "/outside_hosts").empty());
    REQUIRE(array_at(verdict, "/faults").size() == 3);
    for (const auto& fault : array_at(verdict, "/faults")) {
        for (const char* stage : {"/applied", "/observed", "/reverted"}) CHECK(value_at(fault, stage) == true);
    }
    CHECK(std::ranges::contains(run.history().all<AutoscalerState>(), 24, &AutoscalerState::current));

    CHECK(integer_at(run.check("kafka_lag"), "/exposure/tried") > 20'400);  // Orders came on, through the deploy.

    const auto original = read_file(run.folder() / "verdict.json");
    CHECK(run_program({{"peakproof", "judge", run.folder()}}).exit_code == 0);
    const auto stricter =
        run_program({{"peakproof", "judge", run.folder(), "--set", "checks.db_connections.headroom=90%"}});
    CHECK(stricter.exit_code == 1);
    CHECK_THAT(stricter.output, ContainsSubstring("headroom=90%"));
    CHECK(read_file(run.folder() / "verdict.json") == original);

    const auto history = run.folder() / "history.jsonl.zst";
    fs::resize_file(history, fs::file_size(history) / 2);
    CHECK(run_program({{"peakproof", "judge", run.folder()}}).exit_code == 2);
}

TEST_CASE("month-end as launched fails on its pool and its readiness probe", "[month-end]") {
    const auto& run = as_launched();
    INFO(run.output());
    CHECK(text_at(run.verdict(), "/checks/0/cause") == "connections_exhausted");
    CHECK_THAT(text_at(run.check("db_connections"), "/fix"),
               ContainsSubstring("pool") && ContainsSubstring("orchestrator"));
    CHECK(text_at(run.check("probes_gate_traffic"), "/cause") == "ready_before_serving");
    CHECK_THAT(text_at(run.check("probes_gate_traffic"), "/fix"), ContainsSubstring("/ping"));
}

TEST_CASE("the pool that a NO-GO recommends gives GO, and twice that does not", "[advice]") {
    const auto advised = integer_at(as_launched().check("db_connections"), "/evidence/safe_pool");
    REQUIRE(advised > 0);
    if (const auto pool = std::to_string(*advised); pool != as_written().history().header.scenario.params.at("pool"))
        month_end_with({"--set", "pool=" + pool}).expect_exit(0);
    month_end_with({"--set", "pool=" + std::to_string(2 * *advised)}).expect_exit(1);
}

TEST_CASE("month-end at 20 times its size gives the same verdicts as a scale model", "[scale-model]") {
    const Words full_size{fs::path(month_end) / "full-size.yaml", "--cluster", provider()};
    const auto with = [&](const Words& flags) {
        auto arguments = full_size;
        arguments.append_range(flags);
        return arguments;
    };
    Rehearsal too_large(full_size);
    too_large.expect_exit(4);
    CHECK_THAT(too_large.output(), ContainsSubstring("the lab is too small") && ContainsSubstring("--fit"));

    Rehearsal healthy(with({"--fit=1/40"}));
    healthy.expect_exit(0);
    CHECK_THAT(healthy.output(), ContainsSubstring("a scale model at 1/40"));
    Rehearsal broken(with({"--fit=1/40", "--variant", "as-launched"}));
    broken.expect_exit(1);
    CHECK(text_at(broken.verdict(), "/checks/0/cause") == "connections_exhausted");
    CHECK(text_at(broken.check("probes_gate_traffic"), "/cause") == "ready_before_serving");
}
