#include "harness/faults/gateway_fault.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "model/history/callers.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

std::string require_interception(const Latest& latest, const std::set<std::string>& clients) {
    const Interception found(clients, std::views::values(latest.pods));
    if (found.ready == 0) return "; its clients are outside the namespace, so the share intercepted is unknown";
    const auto share = fmt::format("{} of {} of {} crossed peakproof's gateway", found.seen,
                                   counted(found.ready, "client pod"), fmt::join(found.workloads, ", "));
    if (found.enough()) return "; " + share;
    throw std::runtime_error(fmt::format(
        "only {}; the rest keep connections from before the run. Put a rolling_deploy of them first", share));
}

// Kafka's clients use the Service only to find the brokers, and then dial whatever those advertise.
void require_brokers_behind(const FaultContext& context, const std::string& service) {
    const auto is_service = [&](const std::string& host) {
        return service_in_run(context.scenario, host, context.name_space) == service;
    };
    if (!context.scenario.kafka ||
        std::ranges::none_of(broker_addresses(*context.scenario.kafka), is_service, &HostPort::host))
        return;
    for (const auto& host : from_json<std::vector<std::string>>(context.ask_agent("brokers", {}))) {
        if (!is_service(host))
            throw std::runtime_error(
                fmt::format("a broker advertises {}, so clients go round the Service {}", host, service));
    }
}

}  // namespace

std::string account_for_untouched(const GatewayTotals& totals, const std::string& service) {
    std::string words;
    for (const auto& [port, connections] : totals.untouched) {
        if (!totals.ports_seen.contains(port)) {
            throw std::runtime_error(fmt::format(
                "all traffic to port {} of {} passed untouched, on {}. peakproof's gateway sees calls only in "
                "cleartext "
                "HTTP/1.x "
                "and HTTP/2; on a TCP port it acts on new connections. `resets`, `latency` and `black_hole` act on any "
                "traffic",
                port, service, counted(connections, "open connection")));
        }
        words += fmt::format("; on port {}, the calls within up to {} passed untouched", port,
                             counted(connections, "open connection"));
    }
    return words;
}

void GatewayFault::describe(Fields& fields) {
    fields.required("service", service_, "The Service whose traffic it affects.", "service");
    describe_own(fields);
}

void GatewayFault::inject(FaultContext& context) const {
    require_brokers_behind(context, service_);
    const auto gateway = context.gateway(service_);
    const auto [call, arguments] = order(context.seed);
    context.on_revert([line = gateway.line, call] { line.call(call); });
    gateway.line.call("take-totals");
    gateway.line.call(call, arguments);
    context.applied(change());
    context.hold([&] { context.require_in_force(target()->words(), gateway.diversion); });

    const auto totals = from_json<GatewayTotals>(gateway.line.call("take-totals"));
    if (totals.clients.empty())
        throw std::runtime_error(fmt::format("no traffic crossed peakproof's gateway in front of {}", service_));
    const auto untouched = acts_on_calls() ? account_for_untouched(totals, service_) : "";
    auto detail = effect(totals) + untouched;
    if (gateway.clients_were_first) {
        detail += context.log.read([&](const Latest& latest) {
            return require_interception(latest, {totals.clients.begin(), totals.clients.end()});
        });
    }
    context.observed(detail);
}

}  // namespace peakproof
