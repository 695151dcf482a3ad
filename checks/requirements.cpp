#include "checks/requirements.hpp"

#include <fmt/format.h>

#include "support/error.hpp"

namespace peakproof {

void require_http(const Scenario& scenario, const std::string& load) {
    const auto found = scenario.load.find(load);
    if (found != scenario.load.end() && !found->second.http)
        throw BadInput(fmt::format("'{}' is not an HTTP load", load));
}

void observe_lag(const Scenario& scenario, Needs& needs, const std::string& group, const std::string& topic) {
    if (!scenario.kafka) throw BadInput("the scenario needs a 'kafka' section that names the brokers");
    needs.lags.insert({group, topic});
}

std::string database_for(const Scenario& scenario, std::string_view key, const std::string& named) {
    if (!named.empty()) return named;
    if (scenario.databases.size() != 1)
        throw BadInput(fmt::format("'{}' needs 'database' unless the scenario has exactly one", key));
    return scenario.databases.begin()->first;
}

}  // namespace peakproof
