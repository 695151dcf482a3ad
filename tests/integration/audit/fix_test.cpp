#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/json.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {

TEST_CASE("after the patch of audit --fix, a second audit says GO") {
    using Catch::Matchers::ContainsSubstring;
    const TemporaryDirectory folder;
    const auto in_folder = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"env", "-C", folder.path()});
        return run_program({arguments});
    };
    const auto audit = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {lab::peakproof_program(), "audit"});
        return in_folder(arguments);
    };
    for (const auto* part : {"month-end", "shop"})
        fs::copy(fs::path(PEAKPROOF_SOURCE_DIR "/scenarios") / part, folder.path() / part, fs::copy_options::recursive);
    const auto* scenario = "month-end/scenario.yaml";

    const auto first = audit({"--fix", scenario, "--variant", "as-launched", "--format", "sarif"});
    CHECK(first.exit_code == 1);
    CHECK_THAT(first.errors, ContainsSubstring("Wrote fix.patch") && ContainsSubstring("the audit says GO."));
    CHECK(text_at(json::parse(first.output), "/runs/0/results/0/fixes/0/artifactChanges/0/artifactLocation/uri") ==
          scenario);
    CHECK(in_folder({"git", "apply", "fix.patch"}).exit_code == 0);
    CHECK(audit({scenario, "--variant", "as-launched", "--fix"}).exit_code == 0);
    CHECK_FALSE(fs::exists(folder.path() / "fix.patch"));

    write_file(folder.path() / "mine.patch", "mine");
    CHECK_THAT(audit({scenario, "--fix=mine.patch"}).errors, ContainsSubstring("mine.patch would be overwritten"));
    CHECK(audit({"-", "--fix"}).exit_code == 3);
}

}  // namespace peakproof::test
