#include <catch2/catch_test_macros.hpp>

#include "checks/check_types.hpp"
#include "checks/verdict.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/scenario/scenario_reader.hpp"
#include "model/history/history_file.hpp"
#include "model/scenario/stored_scenario.hpp"

using namespace peakproof;

// The file is a real run of month-end as launched. Never regenerate it: it stands for users' stored runs.
TEST_CASE("a history of format 1 opens whole, and gives its verdict") {
    auto history = read_history(PEAKPROOF_SOURCE_DIR "/tests/unit/scenario/format-1.jsonl.zst");
    CHECK_FALSE(history.cut_short);
    CHECK(history.all<Gap>().empty());
    const auto scenario = reread_scenario(history.header.scenario, {}, {check_types(), fault_types()});
    const auto verdict = judge({scenario, history});
    CHECK(verdict.decision == Decision::no_go);
    CHECK(verdict.checks.at(0).cause == "connections_exhausted");
    CHECK(verdict.checks.at(0).summary.contains("912 logins refused"));
    CHECK(verdict.checks.at(1).cause == "ready_before_serving");
    CHECK(verdict.load.at(0).total.ok == 20'400);
}
