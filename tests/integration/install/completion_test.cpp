#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string bash_offers(const std::string& line) {
    const auto* script = R"(PATH=$1 COMP_LINE=$3 COMP_POINT=${#3}; . "$2"; _peakproof; printf %s "${COMPREPLY[*]}")";
    const std::string completion = PEAKPROOF_SOURCE_DIR "/harness/cli/completion/peakproof.bash";
    return output_of({{"bash", "-c", script, "bash", PEAKPROOF_PROGRAM_DIR, completion, line}});
}

}  // namespace

TEST_CASE("the shell completes commands, their options and their choices") {
    CHECK(bash_offers("peakproof ju") == "judge");
    CHECK(bash_offers("peakproof --v") == "--version");
    CHECK(bash_offers("peakproof cluster ") == "up down status");
    CHECK(bash_offers("peakproof cluster up --z") == "--zones");
    CHECK(bash_offers("peakproof run x --keep  --cluster ") == "auto embedded kind");
    CHECK(bash_offers("peakproof audit --format s") == "sarif");
}

TEST_CASE("completion hides internal commands, and leaves paths to the shell") {
    CHECK_THAT(bash_offers("peakproof "), ContainsSubstring("doctor") && !ContainsSubstring("guardian"));
    CHECK(bash_offers("peakproof run ").empty());
    CHECK(bash_offers("peakproof run --out ").empty());
    CHECK(bash_offers("peakproof run --out=").empty());
}

}  // namespace peakproof::test
