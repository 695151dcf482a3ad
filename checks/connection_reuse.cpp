#include <fmt/ranges.h>

#include "checks/facts/calls.hpp"
#include "checks/facts/load.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class ConnectionReuse : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "An HTTP Service that the application calls.", "service");
        fields.optional("calls_per_connection", least_,
                        "How many calls each new connection must carry, on average. Default: 10.");
        fields.optional("credentials", credentials_,
                        "The Service that hands out its tokens, which must be reused as well.", "service");
        fields.demand(least_ > 1, "calls_per_connection", "must be above 1");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override {
        needs.count_calls_to(service_);
        if (!credentials_.empty()) needs.count_calls_to(credentials_);
    }

    CheckResult judge(const Run& run) const override {
        return answering("Are connections and credentials reused?", {}, examine(run.history));
    }

private:
    CheckResult examine(const History& history) const {
        const Span whole = timeline(history);
        const auto calls = calls_to(history, service_, whole);
        if (static_cast<double>(calls.requests) < 10 * least_)
            return {.cause = "too_few_calls",
                    .summary = fmt::format("only {} crossed the gateway in front of {}.",
                                           counted(calls.requests, "call"), service_),
                    .fix = "See that the load makes the application call it, or send more."};
        const double connections = ratio(calls.connections, calls.requests);
        const double fetches =
            credentials_.empty() ? 0 : ratio(calls_to(history, credentials_, whole).requests, calls.requests);
        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format("for each of {} to {}: new connections {:.2g}{} (limit {:.2g})",
                                   counted(calls.requests, "call"), service_, connections,
                                   credentials_.empty() ? "" : fmt::format(", credential fetches {:.2g}", fetches),
                                   1 / least_),
            .evidence = {{"connections_per_call", connections}, {"fetches_per_call", fetches}}};
        if (std::max(connections, fetches) <= 1 / least_) return result;
        result.status = Status::fail;
        result.cause = connections > 1 / least_ ? "connection_per_request" : "credentials_per_request";
        result.summary += '.';
        result.fix = "Make one client for the process, and let it keep its connections and its token.";
        result.when = calls.when;
        result.condition = "calls to " + service_ + " were not sharing a client";
        if (connections > 1 / least_) add_port_exhaustion(result, calls.most_connections_per_client);
        return result;
    }

    // Linux's default range, and how long it keeps a closed connection's port.
    static void add_port_exhaustion(CheckResult& result, double rate) {
        constexpr double ports = 28'232;
        constexpr double time_wait = 60;
        const bool runs_out = rate * time_wait > ports;
        result.evidence["port_exhaustion_s"] = runs_out ? json::value(ports / rate) : json::value();
        result.details.push_back(
            fmt::format("At {:.0f} connections a second, a pod ", rate) +
            (runs_out ? fmt::format("runs out of ports in {}.", format_duration(from_seconds(ports / rate)))
                      : fmt::format("keeps {:.0f} of its 28,232 ports waiting; it runs out above {:.0f} a second.",
                                    rate * time_wait, ports / time_wait)));
    }

    std::string service_;
    double least_ = 10;
    std::string credentials_;
};

}  // namespace

std::unique_ptr<Check> make_connection_reuse() {
    return std::make_unique<ConnectionReuse>();
}

}  // namespace peakproof
