// A forecast at production's size and length, from the recorded scale model of month-end.

#include <fmt/format.h>

#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/bench/contest.hpp"

namespace peakproof::bench {
namespace {

constexpr double simulated_seconds = 4 * 3600;

// 20 times the scenario is 50,000 requests and 40,000 messages a second, over its 600 pods.
Measurement forecast_with(const std::vector<std::string>& flags) {
    const fs::path source = PEAKPROOF_SOURCE_DIR;
    const TemporaryDirectory out;
    // A forecast's exit code is its verdict.
    std::vector<std::string> command{"sh", "-c", R"("$@"; [ $? -le 2 ])", "sh",
                                     fs::path(PEAKPROOF_PROGRAM_DIR) / "peakproof"};
    command.append_range(std::vector<std::string>{"forecast", source / "tests/backtest/recorded/month-end",
                                                  "--scenario", source / "scenarios/month-end/full-size.yaml",
                                                  "--lasts", "4h", "--out", out.path()});
    command.append_range(flags);
    auto measurement = measure(command, [&](const std::string& /*output*/, Measurement& each) {
        each.done = simulated_seconds;
        each.remark = text_at(json::parse(read_file(out.path() / "verdict.json")), "/verdict");
    });
    measurement.remark += fmt::format(", in {:.1f} CPU-seconds", measurement.cpu_seconds);
    return measurement;
}

}  // namespace

void forecast_contest(const std::string& /*name*/, const Settings& settings) {
    hold_contest(
        "Seconds of a 4 h peak that are forecast, with verdict and reports", settings.rounds,
        {{"50,000/s", [] { return forecast_with({"--load", "20x"}); }}, {"2,500/s", [] { return forecast_with({}); }}});
}

}  // namespace peakproof::bench
