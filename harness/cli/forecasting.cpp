#include "harness/cli/forecasting.hpp"

#include <ranges>

#include <fmt/format.h>

#include "forecast/forecast.hpp"
#include "harness/conductor/conductor.hpp"
#include "harness/conductor/preflight.hpp"
#include "harness/conductor/readiness.hpp"
#include "harness/forecast/forecast_plan.hpp"
#include "harness/forecast/what_if.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

constexpr std::int64_t most_pods_modelled = 20'000;

void add_what_the_audit_finds(forecast::Plan& plan, LoadedScenario asked) {
    const Site lab({});
    asked.scenario.production.reset();
    lab.translate(asked);
    for (auto& event : check_before_run(asked, lab).events) {
        if (auto* budget = std::get_if<PredictedBudget>(&event)) plan.budgets.push_back(std::move(*budget));
        if (auto* setting = std::get_if<StatedSetting>(&event)) plan.settings.push_back(std::move(*setting));
    }
}

}  // namespace

std::optional<std::string> why_not_to_forecast_from(const StoredRun& run) {
    if (!run.history.all<Forecast>().empty()) return "this is a forecast; give the folder of a real run";
    if (const auto early = stopped_early(run.history)) return "a forecast needs a whole run, and " + early->summary;
    if (std::ranges::contains(run.verdict.checks, "host_starved", &CheckResult::cause))
        return "the lab's machine had too little CPU, so the run does not show what a pod can do. Run it again, with "
               "--fit or on a quieter machine.";
    return std::nullopt;
}

forecast::Plan plan_for(const LoadedScenario& as_run, const LoadedScenario& asked, bool of_production) {
    if (asked.manifests.empty())
        throw BadInput("the scenario deploys nothing, so give the manifests of what it ran against: --manifests PATH");
    auto plan = forecast::forecast_plan(asked);
    std::int64_t pods = 0;
    for (const auto& workload : std::views::values(plan.workloads)) pods += workload.most_pods();
    if (pods > most_pods_modelled)
        throw BadInput(
            fmt::format("the manifests allow {}, and a forecast takes at most 20,000", counted(pods, "pod")));
    plan.unmet = unmet_replicas;
    if (!as_run.scenario.deploy.empty())
        plan.unknowns.append_range(forecast::unmodelled_changes(as_run, asked, plan, of_production));
    add_what_the_audit_finds(plan, asked);
    return plan;
}

Verdict forecast_verdict(const StoredRun& run, const LoadedScenario& as_run, const LoadedScenario& asked) {
    if (const auto flaw = why_not_to_forecast_from(run)) throw BadInput(*flaw);
    auto header = run.history.header;
    header.scenario = asked.stored;
    const std::array runs{forecast::Measured{run.run(), run.verdict}};
    return forecast::likely_verdict({plan_for(as_run, asked), std::move(header)}, runs);
}

}  // namespace peakproof::cli
