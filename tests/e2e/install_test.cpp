// A chart is installed as Helm would, on a real cluster. Each of its steps fails if it comes too early.

#include <list>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

void expect_stop_before_load(Rehearsal& run, const std::string& reason, const std::string& last_line) {
    run.expect_exit(4);
    CHECK_THAT(run.output(), ContainsSubstring(reason) && ContainsSubstring("| " + last_line));
    CHECK_FALSE(run.history().began(Phase::load));
    CHECK_THAT(read_file(run.folder() / "report.html"), ContainsSubstring(last_line));
}

}  // namespace

TEST_CASE("a chart's steps run in Helm's order, and one that fails stops the run with its log", "[install]") {
    const TemporaryDirectory state;
    const std::map<std::string, std::string> environment{{"XDG_STATE_HOME", state.path()}};
    output_of({{"peakproof", "cluster", "up", "--cluster", provider()}, environment});
    const boost::scope::scope_exit remove([&] { run_program({{"peakproof", "cluster", "down"}, environment}); });
    std::list<Rehearsal> runs;
    const auto start = [&](const Words& assignments) -> Rehearsal& {
        Words arguments{source_folder / "tests/e2e/install", "--cluster", provider()};
        for (const auto& assignment : assignments) arguments.append_range(Words{"--set", assignment});
        auto& run = runs.emplace_back(arguments, "run", state.path());
        run.await_output("Deploying");
        return run;
    };
    const std::string failure = "migration=echo no such table; exit 1";
    auto& retried = start({failure, "retries=6"});
    auto& crashing = start({"worker=echo cannot reach broker; exit 1"});
    auto& healthy = start({});
    auto& failed = start({failure});
    auto& deleted = start({failure, "restart=OnFailure", "retries=2"});

    expect_stop_before_load(failed, "the Job a-second failed", "no such table");
    expect_stop_before_load(deleted, "the Job a-second failed", "no such table");
    expect_stop_before_load(retried, "the Job a-second failed 3 times", "no such table");
    expect_stop_before_load(crashing, "it has crashed", "cannot reach broker");

    healthy.expect_exit(0);
    const auto history = healthy.history();
    std::map<std::string, Duration> ended;
    for (const auto& pod : history.all<PodState>()) {
        CHECK(pod.workload != "drop-database");
        if (pod.gone && pod.trouble.empty()) ended.try_emplace(pod.workload, pod.at);
    }
    CHECK(ended.at("last") < history.began(Phase::load));

    // Taken as the user's own cluster, it is asked for its APIs: it has the chart's definition by now, and no KEDA.
    const auto kubeconfig = state.path() / "peakproof/clusters" / healthy.cluster_name() / "kubeconfig";
    const auto kubectl = [&](Words words) {
        words.insert(words.begin(), lab::tool("kubectl"));
        return output_of({words, {{"KUBECONFIG", kubeconfig}}});
    };
    kubectl({"label", "namespace", "default", "peakproof.dev/rehearsals=allowed"});
    const auto changes =
        output_of({{"peakproof", "run", source_folder / "tests/e2e/install", "--dry-run", "--image=own", "--context",
                    std::string(trim(kubectl({"config", "current-context"})))},
                   {{"KUBECONFIG", kubeconfig}}});
    CHECK_THAT(changes,
               ContainsSubstring("create Note note-true-false") && !ContainsSubstring("CustomResourceDefinition"));
}
