// Takes examples/python from `init` to a verdict, as its team would: the draft is edited only to name the image.

#include <boost/algorithm/string/replace.hpp>

#include "tests/e2e/rehearsal.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::e2e {
namespace {

struct PythonTeam : test::PrivateState {
    PythonTeam() {
        fs::copy(source_folder / "examples/python", example, fs::copy_options::recursive);
        pack_python_example(example, example / "orders.tar");
    }

    /// Drafts a scenario, and names the image.
    std::string scenario(const Words& flags = {}) const {
        Words command{"init", example / "chart", "--release", "orders", "--output", example / "scenario.yaml"};
        command.append_range(flags);
        REQUIRE(test::peakproof(command).exit_code == 0);
        auto text = read_file(example / "scenario.yaml");
        CHECK_FALSE(text.contains("change-me"));
        boost::replace_first(text, "# images: ", "images: ");
        boost::replace_first(text, "{program: PATH}", "{archive: orders.tar}");
        INFO(text);
        CHECK_FALSE(text.contains("TODO"));
        write_file(example / "scenario.yaml", text);
        return example / "scenario.yaml";
    }

    fs::path example = folder.path() / "python";
};

}  // namespace

TEST_CASE_METHOD(PythonTeam, "the Python example goes from init to GO in five minutes", "[python][slow]") {
    const auto began = std::chrono::steady_clock::now();
    Rehearsal run({scenario(), "--cluster", "embedded"});
    run.expect_exit(0);
    CHECK(std::chrono::steady_clock::now() - began <= 5min);
    for (const auto* name : {"http_slo", "http_slo-2", "db_connections", "probes_gate_traffic", "drains_cleanly",
                             "scales_out", "queue_backlog"})
        CHECK(text_at(run.check(name), "/status") == "pass");
    CHECK_FALSE(run.everything().contains("change-me"));
}

TEST_CASE_METHOD(PythonTeam, "the Python example's lazy pools do not fit, and fix mends them in its Helm values",
                 "[python][slow]") {
    // With no autoscaler to wait for, the runs are short. One process in a pod leaves two cores room for the rollout.
    const auto values = example / "production.yaml";
    write_file(values, R"(autoscaling:
  enabled: false
annotations:
  peakproof.dev/max-connections: "40"
  peakproof.dev/peak-rate: 15/s
config:
  webConcurrency: 1
  dbMaxOverflow: 30  # for bursts
)");
    const auto file = scenario({"--values", values});
    const CurrentFolder in_the_repository(example);
    Rehearsal run({file, "--cluster", "embedded", "--reruns", "2", "--write"}, "fix");
    run.expect_exit(0);
    INFO(run.output());
    CHECK(read_file(run.folder() / "fix.patch").starts_with("PROVED"));
    CHECK_FALSE(read_file(values).contains("dbMaxOverflow: 30"));
    CHECK(read_file(values).contains("  # for bursts"));
    CHECK(read_file(example / "chart/values.yaml") == read_file(source_folder / "examples/python/chart/values.yaml"));
    const auto connections = check_in(run.folder() / "before", "db_connections");
    CHECK(text_at(connections, "/cause") == "connections_exhausted");
    // The sessions came through a gateway, and are still traced to their pods.
    CHECK(text_at(connections, "/evidence/workload") == "orders");
}

TEST_CASE_METHOD(PythonTeam, "the Python example stops before any load if its migration fails", "[python][slow]") {
    Rehearsal run({scenario({"--set", "migrations.command[0]=alembic", "--set", "migrations.command[1]=upgrade",
                             "--set", "migrations.command[2]=0002"}),
                   "--cluster", "embedded"});
    run.expect_exit(4);
    INFO(run.output());
    CHECK(run.output().contains("orders-migrate"));
    CHECK(run.output().contains("Can't locate revision"));
}

}  // namespace peakproof::e2e
