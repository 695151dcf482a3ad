#include "harness/conductor/preflight.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"

using namespace peakproof;

namespace {

template <class T>
std::vector<T> events_before(const ScenarioRequest& request) {
    std::vector<T> found;
    for (const auto& event :
         check_before_run(read_scenario(request, {check_types(), fault_types()}), Site({}), "shop").events) {
        if (const auto* wanted = std::get_if<T>(&event)) found.push_back(*wanted);
    }
    return found;
}

}  // namespace

TEST_CASE("a run records the budget that the audit predicts") {
    const auto budgets = events_before<PredictedBudget>({PEAKPROOF_SOURCE_DIR "/scenarios/month-end", "as-launched"});
    REQUIRE(budgets.size() == 1);
    CHECK(budgets[0].database == "orders");
    CHECK(budgets[0].usable == 370);
    CHECK(budgets[0].peak == 520);
    CHECK(budgets[0].surge == 650);
}

TEST_CASE("a difference from production undermines a run unless it is declared") {
    const TemporaryDirectory folder;
    const auto staging = read_file(PEAKPROOF_SOURCE_DIR "/scenarios/shop/manifests/web/orchestrator.yaml") + "---\n" +
                         read_file(PEAKPROOF_SOURCE_DIR "/scenarios/shop/manifests/autoscaler.yaml");
    write_file(folder.path() / "staging.yaml", staging);
    auto production = boost::replace_all_copy(staging, "maxReplicas: 24", "maxReplicas: 60");
    boost::replace_all(production, "\"${pool}\"", "\"5\"");
    boost::replace_all(production, "${readiness}", "/ready");
    write_file(folder.path() / "production.yaml", production);
    write_file(folder.path() / "scenario.yaml", R"(name: drift
params: {pool: 5, readiness: /ready, declared: nothing}
deploy: staging.yaml
production: {manifests: production.yaml, differs_in: "${declared}"}
load: {users: {http: {url: "http://orchestrator/"}, rate: [{hold: 1/s, for: 10s}]}}
checks: [{http_slo: {load: users, p99: 1s}}]
)");
    const auto undermining = [&](const Overrides& overrides) {
        std::vector<std::string> settings;
        for (const auto& drift : events_before<Drift>({folder.path(), "", overrides})) {
            if (drift.undermines) settings.push_back(drift.setting + " " + drift.rehearsal + " " + drift.production);
        }
        return settings;
    };
    CHECK(undermining({}) == std::vector<std::string>{"max replicas 24 60"});
    CHECK(undermining({{"declared", "orchestrator/max replicas"}}).empty());
}
