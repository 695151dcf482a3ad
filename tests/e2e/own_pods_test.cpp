#include <csignal>
#include <fstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/waiting.hpp"
#include "tests/e2e/rehearsal.hpp"
#include "tests/fixtures/processes.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("the last words of an agent or a gateway that dies reach the terminal and the history", "[alone]") {
    const auto role = GENERATE(as<std::string>(), "agent", "gateway");
    Rehearsal run({small_app("steady"), "--cluster", "embedded"});
    run.await_output("Fault began");
    const auto process = fixtures::process_of(run.cluster_name(), "peakproof", "HOSTNAME=peakproof-" + role).value();
    const auto folder = fs::path("/proc") / std::to_string(process);
    const auto environment = read_file(folder / "environ");
    const std::string variable = "PEAKPROOF_TOKEN=";
    const std::string token = environment.c_str() + environment.find(variable) + variable.size();
    std::ofstream(folder / "fd/2") << "my last words\nthe run has " << token << '\n';
    ::kill(process, SIGKILL);

    REQUIRE(wait_for([&] { return run.exit_code().has_value(); }, 2min));
    CHECK(run.exit_code() == 2);
    CHECK_THAT(run.output(), ContainsSubstring("own pod peakproof-" + role) && ContainsSubstring("exit code 137") &&
                                 ContainsSubstring("my last words"));
    const auto logs = run.history().all<PodLog>();
    REQUIRE(logs.size() == 1);
    CHECK(logs[0].text == "my last words\nthe run has redacted\n");
    CHECK_THAT(read_file(run.folder() / "report.html"), ContainsSubstring("my last words"));
    CHECK_FALSE(run.everything().contains(token));
}
