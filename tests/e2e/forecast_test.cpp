// `forecast` as a user meets it, from the runs that the back-test keeps.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/e2e/rehearsal.hpp"

namespace peakproof::e2e {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Forecasting {
    ProgramResult forecast(const std::string& recording, const std::string& scenario, const Words& flags) const {
        fs::remove_all(out);
        Words command{"peakproof",
                      "forecast",
                      source_folder / "tests/backtest/recorded" / recording,
                      "--scenario",
                      source_folder / scenario,
                      "--out",
                      out};
        command.append_range(flags);
        auto result = run_program({command});
        UNSCOPED_INFO(result.output << result.errors);
        return result;
    }

    TemporaryDirectory folder;
    fs::path out = folder.path() / "forecast";
};

}  // namespace

TEST_CASE_METHOD(Forecasting, "a scale model that held is forecast at its full size, for a long peak", "[commands]") {
    const auto result = forecast("month-end", "scenarios/month-end/full-size.yaml", {"--lasts", "11m"});
    CHECK(result.exit_code == 0);
    CHECK_THAT(result.output, ContainsSubstring("likely GO") && ContainsSubstring("200 to 480 pods") &&
                                  ContainsSubstring("20 pods a second"));
    // Every session is traced to its workload, those of a rollout's new pods too.
    const auto connections = check_in(out, "db_connections");
    CHECK(array_at(connections, "/evidence/clients").size() == 2);
    // The burst's peak falls between the samples that a long run takes anyway.
    CHECK(value_at(check_in(out, "kafka_lag"), "/evidence/peak_s").to_number<double>() > 8);
}

TEST_CASE_METHOD(Forecasting, "--worst finds the overlap that fails, and writes a script that runs it", "[commands]") {
    const auto* scenario = "tests/backtest/deploying.yaml";
    CHECK(forecast("deploying", scenario, {"--set", "pool=6"}).exit_code == 0);
    CHECK_FALSE(fs::exists(out / "worst.sh"));
    CHECK(forecast("deploying", scenario, {"--set", "pool=6", "--worst"}).exit_code == 1);
    CHECK_THAT(read_file(out / "worst.sh"), ContainsSubstring("--set pool=6") && ContainsSubstring("--set faults."));

    const auto path = PEAKPROOF_PROGRAM_DIR ":" + environment_value("PATH").value_or("");
    CHECK_THAT(output_of({{out / "worst.sh", "--dry-run"}, {{"PATH", path}}}), ContainsSubstring("deploying would"));
}

}  // namespace peakproof::e2e
