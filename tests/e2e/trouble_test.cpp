// Trouble with the harness's own surroundings ends a run with a true message and a report, and never with GO.

#include <csignal>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sched.h>
#include <sys/mount.h>

#include "support/process.hpp"
#include "support/waiting.hpp"
#include "tests/e2e/rehearsal.hpp"
#include "tests/fixtures/processes.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

void expect_inconclusive_report(const Rehearsal& run, const std::string& reason) {
    INFO(run.output());
    CHECK_THAT(run.output(), ContainsSubstring(reason));
    CHECK(text_at(run.verdict(), "/verdict") == "inconclusive");
    CHECK_THAT(read_file(run.folder() / "report.html"), ContainsSubstring("INCONCLUSIVE") && ContainsSubstring(reason));
}

}  // namespace

TEST_CASE("a full disk ends the run, which can be judged once there is room", "[shared]") {
    REQUIRE(::unshare(CLONE_NEWNS) == 0);
    REQUIRE(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0);
    const TemporaryDirectory disk;
    REQUIRE(::mount("tmpfs", disk.path().c_str(), "tmpfs", 0, "size=2m") == 0);
    const boost::scope::scope_exit unmount([&] { ::umount2(disk.path().c_str(), MNT_DETACH); });

    auto run = Rehearsal::on_shared_cluster({small_app("steady"), "--out", disk.path() / "run"});
    run.await_output("Fault began");
    CHECK(run_program({{"cp", "/dev/zero", disk.path() / "ballast"}}).exit_code != 0);
    run.expect_exit(4);
    CHECK_THAT(run.output(), ContainsSubstring("No space left on device") && ContainsSubstring("INCONCLUSIVE") &&
                                 ContainsSubstring("peakproof judge"));

    fs::remove(disk.path() / "ballast");
    CHECK(run_program({{"peakproof", "judge", run.folder()}}).exit_code == 2);
    CHECK(integer_at(run.verdict(), "/load/0/ok") > 0);
}

TEST_CASE("an image that never starts ends the run with the runtime's reason", "[shared]") {
    auto run = Rehearsal::on_shared_cluster({small_app("steady"), "--set", "program=/no/such/program"});
    run.expect_exit(4);
    expect_inconclusive_report(run, "no such file or directory");
}

TEST_CASE("an API server that is killed, and stays dead, ends the run", "[alone]") {
    Rehearsal run({small_app("steady"), "--cluster", "embedded"});
    run.await_output("Fault began");
    const auto ended = [&, cluster = run.cluster_name()] {
        if (const auto server = fixtures::process_of(cluster, "kube-apiserver")) ::kill(*server, SIGKILL);
        return run.exit_code().has_value();
    };
    CHECK(wait_for(ended, 2min, {}, 100ms));
    run.expect_exit(4);
    expect_inconclusive_report(run, "Kubernetes API");
    CHECK(integer_at(run.verdict(), "/load/0/ok") > 0);
}

TEST_CASE("a host that is starved of CPU is blamed, and not the application", "[alone]") {
    Rehearsal run({small_app("starved"), "--cluster", "embedded"});
    run.expect_exit(2);
    expect_inconclusive_report(run, "had no CPU to spare");
}
