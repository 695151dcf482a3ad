// `forecast` as a user meets it, from the runs that the back-test keeps.

#include <boost/algorithm/string/replace.hpp>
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

TEST_CASE_METHOD(Forecasting, "a what-if that the model cannot follow is never a likely GO", "[commands]") {
    const auto* consuming = "tests/backtest/consuming.yaml";
    const auto doubt = [&](const std::string& recording, const std::string& scenario, const Words& flags) {
        const auto result = forecast(recording, scenario, flags);
        CHECK(result.exit_code == 2);
        return read_file(out / "verdict.json");
    };
    const auto edited = [&](const std::string& file, const std::string& from, const std::string& to) {
        auto text = read_file(source_folder / file);
        REQUIRE(text.contains(from));
        boost::replace_all(text, from, to);
        boost::replace_all(text, "../../", source_folder.string() + "/");
        const auto copy = folder.path() / fs::path(file).filename();
        write_file(copy, text);
        return copy.string();
    };
    REQUIRE(forecast("consuming", consuming, {}).exit_code == 0);

    SECTION("a rate just above what consumers can do") {
        CHECK(forecast("consuming", consuming,
                       {"--lasts", "20m", "--set", "rate=205/s", "--set", "burst=1", "--set", "least=4"})
                  .exit_code != 0);
    }
    SECTION("production's variables") {
        const auto worker = edited("scenarios/shop/manifests/queue/worker.yaml", "375/s", "1/s");
        CHECK_THAT(forecast("consuming", consuming, {"--manifests", worker}).errors,
                   ContainsSubstring("no autoscaler for it"));
        const auto autoscaler = source_folder / "scenarios/shop/extras/lag-autoscaler.yaml";
        CHECK(forecast("consuming", consuming, {"--manifests", worker, "--manifests", autoscaler}).exit_code != 0);
        CHECK_THAT(read_file(out / "verdict.json"), ContainsSubstring("MAX_RATE"));
    }
    SECTION("a smaller server") {
        const auto scenario = edited(
            consuming,
            "patches:", "patches:\n  - {object: StatefulSet/postgres, container: {resources: {limits: {cpu: 1}}}}");
        CHECK_THAT(doubt("consuming", scenario, {"--set", "patches.0.container.resources.limits.cpu=500m"}),
                   ContainsSubstring("postgres's limits.cpu"));
    }
    SECTION("a fault that consumers may meet") {
        const auto scenario =
            edited(consuming, "checks:", "faults: [{black_hole: {service: postgres}, at: 2s, for: 30s}]\nchecks:");
        CHECK_THAT(doubt("consuming", scenario, {}), ContainsSubstring("worker's consumers"));
    }
    SECTION("a check outside the model, with a waiver") {
        const auto scenario = edited(consuming, "checks:",
                                     "checks:\n  - downstream_rate: {workload: worker, group: workers, topic: orders, "
                                     "max: 900/s, waiver: {reason: known, expires: 2999-01-01}}");
        CHECK_THAT(doubt("consuming", scenario, {}), ContainsSubstring("not_modelled"));
    }
    SECTION("logins that are refused while no check looks") {
        const auto text = read_file(source_folder / "tests/backtest/deploying.yaml");
        const auto scenario = edited("tests/backtest/deploying.yaml", text.substr(text.find("checks:")),
                                     "checks: [{http_slo: {load: shoppers, p99: 5s}}]");
        CHECK_THAT(doubt("deploying", scenario,
                         {"--set", "lower_limit=1", "--set", "faults.shrink_connections.after=null", "--set",
                          "faults.shrink_connections.at=1s"}),
                   ContainsSubstring("would refuse logins"));
    }
}

TEST_CASE_METHOD(Forecasting, "a forecast refuses files that were edited after the run", "[commands]") {
    const auto copy = folder.path() / "tests/backtest/spring-boot.yaml";
    for (const auto* part : {"tests/backtest", "examples/spring-boot/k8s"}) {
        fs::create_directories(folder.path() / part);
        fs::copy(source_folder / part, folder.path() / part, fs::copy_options::recursive);
    }
    fs::copy(source_folder / "examples/spring-boot/schema.sql", folder.path() / "examples/spring-boot");
    const auto manifest = folder.path() / "examples/spring-boot/k8s/orders.yaml";
    write_file(manifest, "# Reviewed.\n" + read_file(manifest));
    CHECK(forecast("spring-boot", copy, {}).exit_code <= 2);
    write_file(manifest, boost::replace_first_copy(read_file(manifest), "orders:1.0", "orders:1.1"));
    CHECK_THAT(forecast("spring-boot", copy, {}).errors, ContainsSubstring("have changed since the run"));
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
