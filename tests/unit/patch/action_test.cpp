#include "support/process.hpp"
#include "tests/unit/patch/repository.hpp"

using namespace peakproof;

TEST_CASE("the action looks for a patch after each NO-GO if it is asked to, and still fails") {
    const patch::test::Repository action;
    const auto root = action.folder.path();
    fs::copy(PEAKPROOF_SOURCE_DIR "/scripts", root / "scripts");
    // In the place of peakproof: the second of two scenarios fails.
    action.write("dev", R"(#!/bin/sh
if [ "$1" = fix ]; then mkdir "$8" && echo "$@" >"$8/fix.md"; exit; fi
mkdir -p "$5/1-a" "$5/2-b" && cd "$5" && echo report >report.md
echo '{"verdict": "go"}' >1-a/verdict.json
echo '{"verdict": "no-go"}' | tee verdict.json >2-b/verdict.json
exit 1
)");
    fs::permissions(root / "dev", fs::perms::owner_all);
    const auto summary_with = [&](const std::string& fix) {
        const auto step = run_program({{root / "scripts/action.sh"},
                                       {{"SCENARIOS", "a\n b\n"},
                                        {"ARGUMENTS", "--baseline\nearlier\n--variant=peak"},
                                        {"FIX", fix},
                                        {"OUT", root / fix},
                                        {"GITHUB_OUTPUT", root / "output"},
                                        {"GITHUB_STEP_SUMMARY", root / (fix + ".md")}}});
        INFO(step.errors);
        CHECK(step.exit_code == 1);
        return read_file(root / (fix + ".md"));
    };
    CHECK(summary_with("false") == "report\n");
    CHECK(summary_with("true") ==
          fmt::format("report\n\nfix b --cluster kind --from {0} --out {0}/fix --variant=peak\n",
                      (root / "true/2-b").string()));
}
