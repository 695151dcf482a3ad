#include <set>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"
#include "traffic/formats.hpp"
#include "traffic/log_requests.hpp"
#include "traffic/peak_shape.hpp"
#include "traffic/shapes.hpp"

namespace peakproof::traffic {
namespace {

constexpr std::size_t most_hosts = 64;
// A server's start-up may fill many lines, but a file with no request in this much is not a log of them.
constexpr std::size_t patience_bytes = std::size_t{32} << 20;
// A host with this much on the busiest one's routes is the same application: a tenant, an alias or a pod.
constexpr double same_application = 0.8;

/// Why a request is no part of the demand, or nothing. A 5xx, a 429 and a client that gave up are part of it.
std::string_view why_not_demand(const LoggedRequest& request) {
    const int status = request.status;
    if (request.from_probe || is_monitoring(request.target.path)) return "probes";
    if (is_static_asset(request.target.path)) return "for static assets";
    if (request.method == "OPTIONS") return "preflights";
    if (status == 101) return "WebSockets";
    const bool overload = status == 408 || status == 429 || status == 460 || status == 499;
    return status / 100 == 4 && !overload ? "refused with a 4xx" : "";
}

class LogTally {
public:
    explicit LogTally(const Options& options) : options_(options) {}

    void add(const LoggedRequest& request) {
        if (const auto why = why_not_demand(request); !why.empty()) {
            ++passed_over_[why];
            return;
        }
        const bool chosen = !options_.host.empty();
        if (chosen && options_.host != "all" && !http::same_name(options_.host, request.target.host)) {
            ++passed_over_["for other hosts"];
            return;
        }
        const auto host = index_of(chosen ? options_.host : request.target.host);
        ++hosts_[host].requests;
        routes_.add(host, request);
        if (request.time) arrivals_.add(*request.time, host);
        untimed_ += request.time ? 0 : 1;
    }

    void write(Drafter& drafter) {
        for (const auto& [why, count] : passed_over_)
            drafter.leave_out("they are no part of the demand", fmt::format("{} {}", format_count(count), why));
        if (hosts_.empty()) return;
        const auto main =
            static_cast<std::size_t>(std::ranges::max_element(hosts_, {}, &Host::requests) - hosts_.begin());
        const auto taken = merge_alike(main, drafter);
        std::int64_t total = 0;
        for (const auto host : taken) total += hosts_[host].requests;
        if (hosts_[main].name.contains('.')) drafter.draft.host = hosts_[main].name;
        arrivals_.draft_rate(taken, drafter);
        if (untimed_ > 0 && !drafter.draft.rate.empty())
            drafter.note(fmt::format("The rate lacks {} whose time could not be read.", counted(untimed_, "request")));
        draft_routes(routes_.routes(main), total, drafter);
        drafter.note("A log shows no credentials. If the routes need any, add their header.");
    }

private:
    struct Host {
        std::string name;
        std::int64_t requests = 0;
    };

    std::size_t index_of(std::string_view name) {
        constexpr std::size_t longest_name = 253;
        name = name.substr(0, longest_name);
        const auto found = std::ranges::find(hosts_, name, &Host::name);
        if (found != hosts_.end()) return static_cast<std::size_t>(found - hosts_.begin());
        if (hosts_.size() <= most_hosts)
            hosts_.push_back({std::string(hosts_.size() < most_hosts ? name : "further hosts")});
        return hosts_.size() - 1;
    }

    std::set<std::size_t> merge_alike(std::size_t main, Drafter& drafter) {
        std::set<std::string> known;
        for (const auto& route : routes_.routes(main)) known.insert(route.name());
        std::set<std::size_t> taken{main};
        for (std::size_t host = 0; host < hosts_.size(); ++host) {
            if (host == main) continue;
            std::int64_t shared = 0;
            for (const auto& route : routes_.routes(host))
                shared += known.contains(route.name()) ? route.tally.requests : 0;
            if (static_cast<double>(shared) >= same_application * static_cast<double>(hosts_[host].requests)) {
                routes_.merge_hosts(main, host);
                taken.insert(host);
            } else {
                drafter.leave_out(fmt::format("they serve other routes than {} (--traffic-host takes one, or all)",
                                              printable(hosts_[main].name)),
                                  fmt::format("{} ({})", hosts_[host].name.empty() ? "no host" : hosts_[host].name,
                                              counted(hosts_[host].requests, "request")));
            }
        }
        if (taken.size() > 1)
            drafter.note(fmt::format("{} hosts serve the same routes, and are added up.", taken.size()));
        return taken;
    }

    const Options& options_;
    std::vector<Host> hosts_;
    RouteTree routes_;
    ArrivalCounts arrivals_;
    std::map<std::string_view, std::int64_t> passed_over_;
    std::int64_t untimed_ = 0;
};

}  // namespace

Draft from_access_log(Source& source, const Options& options) {
    LogLineReader reader;
    // Some servers write a line as a request begins, and one with its status as it ends.
    LogTally answered(options);
    LogTally begun(options);
    std::int64_t without_status = 0;
    std::int64_t lines = 0;
    std::int64_t requests = 0;
    std::int64_t unread = 0;
    std::int64_t first_unread = 0;
    std::size_t unread_bytes = 0;
    while (const auto line = source.next_line()) {
        ++lines;
        if (const auto request = reader.read(*line)) {
            ++requests;
            without_status += request->has_status ? 0 : 1;
            (request->has_status ? answered : begun).add(*request);
            continue;
        }
        if (!trim(*line).empty() && unread++ == 0) first_unread = lines;
        unread_bytes += line->size() + 1;
        if (requests == 0 && unread_bytes > patience_bytes) break;
    }
    if (requests == 0) {
        throw BadInput(
            fmt::format("{}:{}: expected an OpenAPI 3 document, a HAR file, or an access log: nginx's or "
                        "Apache's combined format, AWS ALB's, or one JSON object a line with a method and a path",
                        source.name(), std::max<std::int64_t>(first_unread, 1)));
    }
    Drafter drafter(options);
    const bool has_statuses = without_status < requests;
    if (has_statuses) requests -= without_status;
    drafter.note(fmt::format("{} is an access log of {}.", printable(source.name()), counted(requests, "request")));
    if (unread > 0) {
        drafter.note(fmt::format("{} of {} could not be read as a request; the first is line {}.", format_count(unread),
                                 counted(lines, "line"), first_unread));
    }
    if (has_statuses && without_status > 0)
        drafter.leave_out("they are taken to repeat those that have one",
                          counted(without_status, "line") + " with no status");
    (has_statuses ? answered : begun).write(drafter);
    return drafter.finish(source.name());
}

}  // namespace peakproof::traffic
