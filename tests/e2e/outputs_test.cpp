// What commands write: to a folder that may hold other files, and to a standard output that may be broken.

#include <future>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "model/history/history_file.hpp"
#include "support/process.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

namespace {

const Words report_files{"verdict.json", "junit.xml", "report.md", "report.html"};

struct StoredFolder : TemporaryDirectory {
    StoredFolder() {
        fs::copy_file(source_folder / "tests/unit/scenario/format-1.jsonl.zst", path() / history_file_name);
    }
};

/// `script` gets the program and these words as "$@".
ProgramResult in_shell(const std::string& script, const Words& words, const fs::path& state = {}) {
    Program program{{"bash", "-c", script, "bash", find_program("peakproof").value()}};
    program.arguments.append_range(words);
    if (!state.empty()) program.environment["XDG_STATE_HOME"] = state;
    return run_program(program);
}

ProgramResult rehearse_into(const fs::path& out, Words words) {
    const TemporaryDirectory state;
    words.append_range(Words{"--cluster", "embedded", "--out", out});
    return in_shell(R"("$@")", words, state.path());
}

}  // namespace

TEST_CASE("--out overwrites no file of the user's", "[commands]") {
    const auto steady = small_app("steady");
    const auto expect_refusal = [](const Words& words, const fs::path& name) {
        CAPTURE(words, name);
        const TemporaryDirectory out;
        fs::create_directories((out.path() / name).parent_path());
        write_file(out.path() / name, "mine");
        const auto result = rehearse_into(out.path(), words);
        CHECK(result.exit_code == 3);
        CHECK_THAT(result.errors, ContainsSubstring("give another --out"));
        CHECK(read_file(out.path() / name) == "mine");
        CHECK(std::ranges::distance(fs::directory_iterator(out.path())) == 1);
    };
    for (const auto& name : report_files) expect_refusal({"run", steady}, name);
    for (const auto* name : {"report.md", "2-steady/junit.xml", "2-steady"})
        expect_refusal({"run", steady, steady}, name);
    for (const auto* name : {"headroom.html", "headroom.json", "trial-3/report.md"})
        expect_refusal({"headroom", steady}, name);
}

TEST_CASE("a folder that one run has is refused to another", "[commands]") {
    const TemporaryDirectory out;
    const Descriptor first_run(::open(out.path().c_str(), O_RDONLY | O_CLOEXEC));
    REQUIRE(::flock(first_run.get(), LOCK_EX) == 0);
    const auto result = rehearse_into(out.path(), {"run", small_app("steady")});
    CHECK(result.exit_code == 3);
    CHECK_THAT(result.errors, ContainsSubstring("another run is writing"));
}

TEST_CASE("judge replaces its own reports, and no other file", "[commands]") {
    const StoredFolder run;
    const Program judge{{"peakproof", "judge", run.path()}};
    CHECK(run_program(judge).exit_code == 1);
    CHECK(run_program(judge).exit_code == 1);
    for (const auto& name : report_files) {
        write_file(run.path() / name, R"({"mine": "<testsuites>"})");
        const auto result = run_program(judge);
        CHECK(result.exit_code == 3);
        CHECK_THAT(result.errors, ContainsSubstring(name + " is not a report"));
        CHECK(read_file(run.path() / name).contains("mine"));
        fs::remove(run.path() / name);
    }
}

TEST_CASE("several judge --set at once each keep their result", "[commands]") {
    const StoredFolder run;
    write_file(run.path() / "report-set-1.md", "mine");
    const std::set<std::string> limits{"1s", "2s", "3s", "4s"};
    std::vector<std::future<ProgramResult>> judges;
    judges.reserve(limits.size());
    for (const auto& limit : limits) {
        judges.push_back(
            std::async(std::launch::async, run_program,
                       Program{{"peakproof", "judge", run.path(), "--set", "checks.http_slo.p99=" + limit}}));
    }
    for (auto& judge : judges) CHECK(judge.get().exit_code == 1);
    std::set<std::string> judged;
    for (int number = 2; number <= 5; ++number) {
        const auto verdict = json::parse(read_file(run.path() / fmt::format("verdict-set-{}.json", number)));
        judged.insert(text_at(verdict, "/overrides/checks.http_slo.p99"));
    }
    CHECK(judged == limits);
    CHECK(read_file(run.path() / "report-set-1.md") == "mine");
}

TEST_CASE("a failed write to standard output exits with 4", "[commands]") {
    const auto manifests = source_folder / "scenarios/shop/manifests";
    // The last waits until the pipe's reader has gone.
    for (const auto* script : {R"("$@" >/dev/full)", R"("$@" >&-)", R"(exec 3> >(true); wait $!; "$@" >&3)"}) {
        const StoredFolder run;
        for (const auto& words : std::vector<Words>{{"--version"},
                                                    {"run", "--help"},
                                                    {"schema"},
                                                    {"audit", manifests},
                                                    {"init", manifests, "--output", "-"},
                                                    {"judge", run.path()}}) {
            CAPTURE(script, words);
            const auto result = in_shell(script, words);
            CHECK(result.exit_code == 4);
            CHECK_THAT(result.errors, ContainsSubstring("cannot write to standard output"));
        }
        for (const auto& name : report_files) CHECK(fs::exists(run.path() / name));
    }
    CHECK(in_shell(R"("$@" 2>/dev/full)", {"judge", "/no/such/run"}).exit_code == 3);
}

TEST_CASE("a run that can print nothing still finishes, and writes its reports", "[alone]") {
    const TemporaryDirectory state;
    const auto out = state.path() / "run";
    const Words words{"run",       small_app("steady"), "--set", "faults.latency.for=3s",
                      "--cluster", "embedded",          "--out", out};
    CHECK(in_shell(R"("$@" >/dev/full 2>&1)", words, state.path()).exit_code == 4);
    CHECK(read_history(out / history_file_name).all<RunEnded>().at(0).ending == Ending::completed);
    for (const auto& name : report_files) CHECK(fs::exists(out / name));
    CHECK_THAT(in_shell(R"("$@")", {"cluster", "status"}, state.path()).output, ContainsSubstring("No cluster"));
}
