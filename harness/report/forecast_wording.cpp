#include "harness/report/forecast_wording.hpp"

#include <ranges>

#include <fmt/ranges.h>

namespace peakproof::report {
namespace {

std::string need_in_words(const Forecast::Need& need) {
    const auto figure = [&](double value) {
        return need.what == "cores" ? fmt::format("{:.3g}", value) : format_count(std::llround(value));
    };
    const auto range =
        figure(need.least) == figure(need.most) ? figure(need.most) : figure(need.least) + " to " + figure(need.most);
    const auto what = range == "1" ? need.what.substr(0, need.what.size() - 1) : need.what;
    return fmt::format(
        "{} {}{}", range, what,
        need.available ? fmt::format(" (it {} {})", need.what == "pods" ? "may have" : "has", figure(*need.available))
                       : "");
}

}  // namespace

const Forecast* forecast_in(const History& history) {
    const auto& forecasts = history.all<Forecast>();
    return forecasts.empty() ? nullptr : &forecasts.back();
}

std::string verdict_word(const History& history, const Verdict& verdict) {
    const bool is_likelihood = forecast_in(history) != nullptr && verdict.decision != Decision::inconclusive;
    return fmt::format("{}{}", is_likelihood ? "likely " : "", decision_word(verdict.decision));
}

std::string size_in_words(const Forecast& forecast) {
    const auto length = [](Duration lasts) {
        return lasts >= 1h ? fmt::format("{:.3g} h", to_seconds(lasts) / 3600)
                           : fmt::format("{:.3g} min", to_seconds(lasts) / 60);
    };
    return fmt::format(" at {:g}×{}", forecast.multiple, forecast.lasts ? " for " + length(*forecast.lasts) : "");
}

std::vector<std::string> forecast_lines(const Forecast& forecast) {
    std::vector<std::string> lines;
    for (const auto needs :
         forecast.needs | std::views::chunk_by([](const auto& one, const auto& next) { return one.of == next.of; }))
        lines.push_back(fmt::format("{} needs {}.", needs.front().of,
                                    fmt::join(needs | std::views::transform(need_in_words), " and ")));
    if (const auto& first = forecast.gives_way)
        lines.push_back(fmt::format("The first known limit gives way at about {:.2g}× the scenario's load: {}",
                                    first->multiple, first->summary));
    if (forecast.worst) {
        const auto flag = [](const auto& assignment) {
            return fmt::format("--set {}={}", assignment.first, assignment.second);
        };
        lines.push_back(
            forecast.worst->empty()
                ? "No timing of the faults was found to be worse than the scenario's own."
                : fmt::format(
                      "This is the worst timing of the faults that was found: {}. To confirm it with a real run, run "
                      "worst.sh in the forecast's folder.",
                      fmt::join(*forecast.worst | std::views::transform(flag), " ")));
    }
    lines.push_back(fmt::format("Assumed, not measured: {}.", fmt::join(forecast.assumed, "; ")));
    return lines;
}

}  // namespace peakproof::report
