// The forecast against real runs. tests/backtest holds the what-ifs, a run of each scenario, and what really came of
// each.

#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fmt/ranges.h>

#include "kind-cluster/images/java.hpp"
#include "model/history/history_file.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/yaml.hpp"
#include "tests/e2e/rehearsal.hpp"

using namespace peakproof;
using namespace peakproof::e2e;

namespace {

const fs::path backtest_folder = source_folder / "tests/backtest";
const fs::path recorded_folder = backtest_folder / "recorded";

struct WhatIf {
    std::string scenario;
    std::map<std::string, std::string> settings;

    std::string name() const { return fmt::format("{} {}", scenario, settings); }
    fs::path file() const { return backtest_folder / (scenario + ".yaml"); }
};

std::vector<WhatIf> what_ifs() {
    std::vector<WhatIf> all;
    const auto table = yaml::load(backtest_folder / "what-ifs.yaml");
    for (const auto& scenario : table.at(0).children) {
        for (const auto& row : scenario.children) {
            auto& what_if = all.emplace_back(scenario.key);
            for (const auto& setting : row.children) what_if.settings[setting.key] = setting.text;
        }
    }
    return all;
}

/// What a run and a forecast are compared by.
json::value outcome_in(const fs::path& folder) {
    const auto verdict = json::parse(read_file(folder / "verdict.json"));
    const auto history = read_history(folder / history_file_name);
    const auto began = history.began(Phase::load).value();
    json::object outcome{{"verdict", verdict.at("verdict")}, {"cause", value_at(verdict, "/checks/0/cause")}};
    std::int64_t most = 0;
    for (const auto& state : history.all<AutoscalerState>()) {
        if (state.at < began || state.desired <= std::max(most, state.min)) continue;
        if (most == 0) outcome["first_step_s"] = std::round(10 * to_seconds(state.at - began)) / 10;
        outcome["pods"] = most = state.desired;
    }
    for (const auto& check : array_at(verdict, "/checks")) {
        if (text_at(check, "/type") == "db_connections") outcome["connections"] = value_at(check, "/evidence/peak");
        if (text_at(check, "/type") == "kafka_lag") outcome["lag_s"] = value_at(check, "/evidence/peak_s");
    }
    return outcome;
}

json::value forecast_of(const WhatIf& what_if) {
    const TemporaryDirectory folder;
    Words arguments{"peakproof", "forecast",   recorded_folder / what_if.scenario, "--scenario", what_if.file(),
                    "--out",     folder.path()};
    for (const auto& [key, value] : what_if.settings) {
        // The shop is Ready about a second after its warm-up.
        arguments.append_range(
            key == "warm_up" ? Words{"--start-up", fmt::format("orchestrator={}s", (parse_duration(value) + 1s) / 1s)}
                             : Words{"--set", fmt::format("{}={}", key, value)});
    }
    const auto result = run_program({arguments});
    INFO(what_if.name() << '\n' << result.output);
    REQUIRE(result.exit_code <= 2);
    return outcome_in(folder.path());
}

struct Agreement {
    int agreed = 0;
    int of = 0;

    void add(bool agrees) {
        agreed += agrees ? 1 : 0;
        ++of;
    }
};

json::object forecasts_of(const std::vector<WhatIf>& all) {
    json::object forecasts;
    for (const auto& what_if : all) forecasts[what_if.name()] = forecast_of(what_if);
    return forecasts;
}

std::map<std::string, Agreement> score(const json::object& forecasts) {
    const auto real_outcomes = json::parse(read_file(recorded_folder / "outcomes.json"));
    std::map<std::string, Agreement> scores;
    for (const auto& [name, forecast] : forecasts) {
        const auto& real = real_outcomes.at(name);
        fmt::println("{}\n    forecast {}\n    real     {}", std::string_view(name), json::serialize(forecast),
                     json::serialize(real));
        const bool really_fails = real.at("verdict") == "no-go";
        if (really_fails) scores["no GO where it really fails"].add(forecast.at("verdict") != "go");
        if (real.at("verdict") == "go") scores["no NO-GO where it really holds"].add(forecast.at("verdict") != "no-go");
        scores["the same verdict"].add(forecast.at("verdict") == real.at("verdict"));
        if (really_fails && forecast.at("verdict") == "no-go")
            scores["the same first cause"].add(forecast.at("cause") == real.at("cause"));
        const auto compare = [&](const char* figure, const char* title, double share, double least) {
            const auto pointer = fmt::format("/{}", figure);
            if (!value_at(real, pointer).is_number()) return;
            const auto truth = value_at(real, pointer).to_number<double>();
            const auto& modelled = value_at(forecast, pointer);
            scores[title].add(modelled.is_number() &&
                              std::abs(modelled.to_number<double>() - truth) <= std::max(least, share * truth));
        };
        compare("pods", "peak pods within 10%", 0.1, 0);
        compare("connections", "peak connections within 10%", 0.1, 0);
        compare("first_step_s", "the first step within one HPA cycle", 0, 2);
        compare("first_step_s", "the first step within one cycle and one scrape", 0, 2 + 5);
        compare("lag_s", "peak lag within 15%", 0.15, 0);
    }
    for (const auto& [title, count] : scores) fmt::println("{}: {} of {}", title, count.agreed, count.of);
    return scores;
}

Words run_of(const WhatIf& what_if) {
    Words arguments{what_if.file()};
    for (const auto& [key, value] : what_if.settings)
        arguments.append_range(Words{"--set", fmt::format("{}={}", key, value)});
    return arguments;
}

bool is_example(const std::string& scenario) {
    return fs::exists(source_folder / "examples" / scenario);
}

void build_example(const std::string& name) {
    const auto example = source_folder / "examples" / name;
    const auto built = source_folder / "build/backtest";
    fs::create_directories(built);
    if (name == "python") return pack_python_example(example, built / "orders.tar");
    const TemporaryDirectory copy;
    fs::copy(example, copy.path(), fs::copy_options::recursive);
    output_of({{"mvn", "--quiet", "--file", copy.path(), "package"}, lab::maven_environment()});
    fs::copy(copy.path() / "target/orders.jar", built, fs::copy_options::overwrite_existing);
}

void run_each(const std::vector<WhatIf>& all, const std::function<void(const WhatIf&, const fs::path&)>& on_end) {
    // What leaves two cores room.
    const int at_once = is_example(all.front().scenario) ? 1 : 3;
    for (const auto batch : all | std::views::chunk(at_once)) {
        std::vector<std::unique_ptr<Rehearsal>> runs;
        for (const auto& what_if : batch)
            runs.emplace_back(new Rehearsal(Rehearsal::on_shared_cluster(run_of(what_if))));
        for (const auto& [what_if, run] : std::views::zip(batch, runs)) {
            run->await_output("Report:");
            on_end(what_if, run->folder());
        }
    }
}

void keep_history(const WhatIf& base, const fs::path& run) {
    fs::create_directories(recorded_folder / base.scenario);
    // Without the place of this checkout.
    const auto text = run_program({{"zstd", "-dc", run / history_file_name}}).output;
    const auto plain = run / "portable.jsonl";
    write_file(plain, boost::replace_all_copy(text, source_folder.string() + "/", "/"));
    const auto kept = recorded_folder / base.scenario / history_file_name;
    REQUIRE(run_program({{"zstd", "-19qf", plain, "-o", kept}}).exit_code == 0);
}

void keep_outcome(const WhatIf& what_if, const fs::path& run) {
    auto outcomes = json::parse(read_file(recorded_folder / "outcomes.json"));
    outcomes.as_object()[what_if.name()] = outcome_in(run);
    write_file(recorded_folder / "outcomes.json", pretty(outcomes));
}

}  // namespace

TEST_CASE("forecasts agree with the recorded runs", "[commands][backtest]") {
    auto scores = score(forecasts_of(what_ifs()));
    const auto& failures = scores["no GO where it really fails"];
    CHECK(failures.of >= 10);
    CHECK(failures.agreed == failures.of);
    CHECK(10 * scores["the same verdict"].agreed >= 9 * scores["the same verdict"].of);
}

// Hidden, as it rewrites the recordings: `./dev backtest [SCENARIO]`.
TEST_CASE("record the back-test anew", "[.record-backtest]") {
    const auto all = what_ifs();
    const auto same_scenario = [](const WhatIf& one, const WhatIf& next) { return one.scenario == next.scenario; };
    for (const auto rows : all | std::views::chunk_by(same_scenario)) {
        const auto& scenario = rows.front().scenario;
        DYNAMIC_SECTION(scenario) {
            if (is_example(scenario)) build_example(scenario);
            SECTION("as written") {
                run_each({{scenario}}, keep_history);
            }
            SECTION("what-ifs") {
                const auto asked = rows | std::ranges::to<std::vector>();
                const auto forecasts = forecasts_of(asked);
                run_each(asked, keep_outcome);
                CHECK(score(forecasts).at("the same verdict").of == std::ssize(asked));
            }
        }
    }
}
