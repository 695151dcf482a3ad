// A newcomer's slips, through the real program.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

ProgramResult typed(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), PEAKPROOF_PROGRAM_DIR "/peakproof");
    return run_program({arguments});
}

std::string refusal_of(const std::vector<std::string>& arguments) {
    const auto result = typed(arguments);
    CHECK(result.exit_code == 3);
    return result.errors;
}

struct Newcomer {
    Newcomer() {
        write_file(folder.path() / "app.yaml", R"(apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: money}
stringData: {url: "postgres://a:b@web/c"}
)");
    }

    std::string scenario(const std::string& url, const std::string& more = "") const {
        write_file(folder.path() / "scenario.yaml",
                   "name: first\ndeploy: app.yaml\nother_namespaces: money\nchecks: [{http_slo: {load: users}}]\n"
                   "load: {users: {http: {url: '" +
                       url + "'}, rate: {hold: 5/s, for: 10s}}}\n" + more);
        return folder.path();
    }

    TemporaryDirectory folder;
};

}  // namespace

TEST_CASE("a wrong command or option gets a suggestion") {
    CHECK(refusal_of({"rnu", "x"}) == "unknown command 'rnu'; did you mean 'run'?\n`peakproof --help` says more.\n");
    CHECK(refusal_of({"validate", "x", "--varient=secret"}) ==
          "unknown option '--varient'; did you mean '--variant'?\n`peakproof validate --help` says more.\n");
    CHECK_THAT(refusal_of({"cluster", "start"}), ContainsSubstring("unknown command 'start'; choose from up"));
    CHECK_THAT(refusal_of({"cluster"}), ContainsSubstring("a command is needed; choose from up"));
    CHECK_THAT(refusal_of({"validate"}), ContainsSubstring("scenario is required"));
    CHECK_THAT(refusal_of({"explain", "http_sol"}), ContainsSubstring("did you mean 'http_slo'?"));
    CHECK_THAT(typed({"explain"}).output, ContainsSubstring("audit rules:") && ContainsSubstring("pool_full"));
}

TEST_CASE_METHOD(Newcomer, "the wrong kind of file is named, with the command that makes the right one") {
    CHECK_THAT(refusal_of({"validate", folder.path()}), ContainsSubstring("`peakproof init PATH`"));
    CHECK_THAT(refusal_of({"validate", folder.path() / "app.yaml"}),
               ContainsSubstring("a manifest and not a scenario"));
    CHECK_THAT(refusal_of({"judge", folder.path()}), ContainsSubstring("is not a run's folder"));
}

TEST_CASE_METHOD(Newcomer, "the flag --set takes a key that the scenario left out, and helps with one that is wrong") {
    const auto file = scenario("http://web/");
    CHECK(typed({"validate", file, "--set", "ready_within=40s"}).exit_code == 0);
    CHECK_THAT(refusal_of({"validate", file, "--set", "ready_within=soon"}), ContainsSubstring("is not a duration"));
    CHECK_THAT(refusal_of({"validate", file, "--set", "redy_within=40s"}),
               ContainsSubstring("did you mean 'ready_within'?"));
    CHECK_THAT(refusal_of({"validate", file, "--set", "checks.http_sol.p99=1s"}),
               ContainsSubstring("checks has no item 'http_sol'; did you mean 'http_slo'?"));
}

TEST_CASE_METHOD(Newcomer, "a fault's timing inside its braces is shown where to go") {
    CHECK_THAT(refusal_of({"validate", scenario("http://web/", "faults: [{black_hole: {service: web, for: 5s}}]")}),
               ContainsSubstring("`for` goes beside `black_hole` and not inside it"));
}

TEST_CASE_METHOD(Newcomer, "validate warns of a port that the Service lacks, and of a Secret in another namespace") {
    CHECK_THAT(typed({"validate", scenario("http://web:81/", "databases: {d: {url: '${secret:db/url}'}}")}).output,
               ContainsSubstring("port 81, which the Service web does not have. Put 80 in its URL.") &&
                   ContainsSubstring("Write ${secret:money/db/url}."));
    const auto sound = typed({"validate", scenario("http://web/", "databases: {d: {url: '${secret:money/db/url}'}}")});
    CHECK_THAT(sound.output, ContainsSubstring("is valid") && !ContainsSubstring("Warning"));
}
