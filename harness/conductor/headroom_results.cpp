#include "harness/conductor/headroom_results.hpp"

#include <cmath>

#include <fmt/format.h>

#include "harness/report/formats.hpp"
#include "harness/report/wording.hpp"

namespace peakproof {
namespace {

using report::Markup;

struct Bar {
    const Trial* trial = nullptr;
    std::size_t number = 0;
    double length = 0;  ///< As a share of the longest.
};

std::vector<Bar> bars_of(const HeadroomSearch& search) {
    std::vector<Bar> bars;
    for (const auto& trial : search.trials()) bars.push_back({&trial, bars.size() + 1});
    std::ranges::sort(bars, {}, [](const Bar& bar) { return bar.trial->multiple; });
    for (auto& bar : bars) bar.length = bar.trial->multiple / bars.back().trial->multiple;
    return bars;
}

json::object results_json(const HeadroomSearch& search) {
    json::array trials;
    for (const auto& trial : search.trials()) {
        trials.push_back({{"multiple", trial.multiple},
                          {"verdict", decision_word(trial.decision)},
                          {"check", trial.check},
                          {"summary", trial.summary}});
    }
    const auto held = search.highest_that_held();
    const auto failed = search.lowest_that_failed();
    return {{"format", 1},
            {"holds_at", held ? json::value(held->multiple) : nullptr},
            {"at_least", search.is_lower_bound()},
            {"gives_way", failed ? json::value(failed->check) : nullptr},
            {"trials", trials}};
}

std::string results_page(const HeadroomSearch& search, const std::string& scenario) {
    Markup rows;
    for (const auto& [trial, number, length] : bars_of(search)) {
        rows += Markup::of(
            R"(<div class="trial {}"><b>{}×</b><div><i style="width:{}%"></i>
<a href="{}/report.html">{}</a> {}</div></div>)",
            {decision_code(trial->decision), fmt::format("{:.2f}", trial->multiple),
             fmt::format("{:.1f}", 100 * length), trial_folder_name(number), decision_word(trial->decision),
             trial->check.empty() ? Markup() : Markup::of("<code>{}</code> {}", {trial->check, trial->summary})});
    }
    const auto as_written = search.trials().empty() ? Decision::inconclusive : search.trials().front().decision;
    return report::page(
        "Headroom: " + scenario,
        Markup::of(R"(<main><header id="verdict" class="{}"><h1><b>Headroom</b> <span>{}</span></h1><p>{}</p></header>
<section><h2>Trials</h2><p class="note">Each is a whole rehearsal, at a multiple of the scenario's load.</p>{}</section></main>)",
                   {decision_code(as_written), scenario, search.answer(), rows}));
}

}  // namespace

std::string trial_folder_name(std::size_t number) {
    return fmt::format("trial-{}", number);
}

std::string headroom_chart(const HeadroomSearch& search) {
    constexpr int width = 40;
    std::string text;
    for (const auto& [trial, number, length] : bars_of(search)) {
        std::string bar;
        for (auto cell = std::lround(width * length); cell > 0; --cell)
            bar += trial->decision == Decision::go ? "█" : "░";
        text += fmt::format("{:6.2f}×  {:<{}}  {} {}\n", trial->multiple, bar, width, decision_word(trial->decision),
                            trial->check);
    }
    return text;
}

void write_headroom(const HeadroomSearch& search, const std::string& scenario, const fs::path& folder) {
    write_file(folder / "headroom.json", pretty(results_json(search)));
    write_file(folder / "headroom.html", results_page(search, scenario));
}

}  // namespace peakproof
