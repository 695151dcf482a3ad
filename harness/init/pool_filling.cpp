#include "harness/init/pool_filling.hpp"

#include <algorithm>
#include <cmath>

#include "checks/audit/data_sources.hpp"

namespace peakproof {
namespace {

// PostgreSQL's own default, less its reserve. Pools within it fit nearly any server.
constexpr std::int64_t usable_by_default = 97;
// A login takes up to four writes. With longer delays, clients give up before it is done.
constexpr double longest_delay_seconds = 1;
constexpr double delay_step_seconds = 0.1;

/// The one of the server's own that its clients dial, unless that is headless.
std::string dialled_service(const audit::Model& model, const SurveyedDatabase& database) {
    if (database.server == nullptr) return {};
    std::set<std::string> dialled;
    for (const auto& row : database.budget->rows) {
        for (const auto& container : model.workloads[row.workload_index].containers) {
            for (const auto& source : audit::data_sources(container))
                dialled.insert(source.address.host.substr(0, source.address.host.find('.')));
        }
    }
    for (const auto* service : database.server->services) {
        if (dialled.contains(service->name) && service->spec()["clusterIP"].text() != "None" &&
            !service->spec()["ports"].items().empty())
            return service->name;
    }
    return {};
}

}  // namespace

std::optional<PoolFilling> pool_filling(const audit::Model& model, const std::vector<SurveyedDatabase>& databases,
                                        const Replacements& replaced, double requests_a_second) {
    for (const auto& database : databases) {
        const auto& budget = *database.budget;
        const auto stated = std::max(budget.known_demand.peak, budget.known_demand.surge).value_or(0);
        if (stated <= budget.usable.value_or(usable_by_default)) continue;
        const auto service = replaced.find(ServerKind::postgres, database.name) != nullptr
                                 ? database.name
                                 : dialled_service(model, database);
        if (service.empty()) continue;
        // Connections in use are the rate times how long each request holds one, which is at least one delay.
        const double needed = std::min(static_cast<double>(stated) / requests_a_second, longest_delay_seconds);
        const auto steps = std::llround(std::ceil(needed / delay_step_seconds));
        return PoolFilling{service, steps * from_seconds(delay_step_seconds), stated, budget.usable};
    }
    return std::nullopt;
}

}  // namespace peakproof
