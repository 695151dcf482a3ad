#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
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

    std::string question() const override { return "Are connections and credentials reused?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const Span whole = evidence.timeline();
        // A token is fetched over a kept connection, so one from before the gateway would hide every fetch.
        const auto counted_from =
            credentials_.empty() ? whole.from : evidence.all_calls_cross_from(credentials_, service_);
        const Span span{std::min(counted_from.value_or(whole.from), whole.to), whole.to};
        const auto calls = evidence.calls(service_, span);
        if (!calls) return calls.error();
        const Exposure exposure{calls->requests, std::llround(fewest_connections_allowed * least_), "call",
                                "through peakproof's gateway"};
        if (exposure.tried < exposure.needed)
            return Doubt{"too_few_calls",
                         fmt::format("only {} crossed peakproof's gateway in front of {}.",
                                     counted(calls->requests, "call"), service_),
                         "See that the load makes the application call it, or send more."};
        const auto tokens = credentials_.empty() ? Calls{} : evidence.calls(credentials_, span);
        const double connections = ratio(calls->connections, calls->requests).value();
        const double fetches = ratio(tokens.value_or(Calls{}).requests, calls->requests).value();
        const bool fetches_known = !credentials_.empty() && tokens && (counted_from || fetches > 0);
        figures.evidence = {{"connections_per_call", connections},
                            {"fetches_per_call", fetches_known ? json::value(fetches) : json::value()}};
        const auto summary = fmt::format(
            "for each of {} to {}: new connections {:.2g}{} (limit {:.2g})", counted(calls->requests, "call"), service_,
            connections, fetches_known ? fmt::format(", credential fetches {:.2g}", fetches) : "", 1 / least_);
        if (std::max(connections, fetches) > 1 / least_) {
            Broken broken{
                .cause = "credentials_per_request",
                .summary = summary + '.',
                .fixes = {{.advice =
                               "Make one client for the process, and let it keep its connections and its token."}},
                .when = calls->when,
                .condition = "calls to " + service_ + " were not sharing a client"};
            if (connections > 1 / least_) {
                broken.cause = "connection_per_request";
                broken.details = {port_exhaustion(calls->most_connections_per_client, figures)};
            }
            return broken;
        }
        if (!counted_from) return counted_from.error();
        if (!tokens) return tokens.error();
        if (!credentials_.empty() && evidence.calls(credentials_, {0s, whole.to}).value_or(Calls{}).requests == 0)
            return Doubt{"too_few_calls", fmt::format("{} was never seen to be asked for a token.", credentials_),
                         "See that `credentials` names the Service that hands them out, or add a rolling_deploy of its "
                         "callers."};
        return Held{summary, exposure, evidence.most_calls_cross(service_)};
    }

private:
    /// So many calls that the limit allows this many connections, which a few pods' first ones do not use up.
    static constexpr double fewest_connections_allowed = 10;

    // Linux's default range, and how long it keeps a closed connection's port.
    static std::string port_exhaustion(double rate, Figures& figures) {
        constexpr double ports = 28'232;
        constexpr double time_wait = 60;
        const bool runs_out = rate * time_wait > ports;
        figures.evidence["port_exhaustion_s"] = runs_out ? json::value(ports / rate) : json::value();
        return fmt::format("At {:.0f} connections a second, a pod ", rate) +
               (runs_out ? fmt::format("runs out of ports in {}.", format_duration(from_seconds(ports / rate)))
                         : fmt::format("keeps {:.0f} of its 28,232 ports waiting; it runs out above {:.0f} a second.",
                                       rate * time_wait, ports / time_wait));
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
