#include "harness/scenario/addresses.hpp"

#include <boost/url/parse.hpp>

#include "clients/postgres.hpp"
#include "clients/redis.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {

Address address_of(const HttpLoad& load) try {
    const auto url = http::parse_url(load.url);
    return {url.host, std::to_string(url.port)};
} catch (const BadInput&) {
    return {};  // A stored scenario's URL may have lost too much along with its secrets.
}

std::vector<Address> broker_addresses(const kafka::Settings& settings) {
    std::vector<Address> addresses;
    for (const auto& broker : split(settings.brokers, ',')) {
        const std::string text(trim(broker));
        const auto colon = text.rfind(':');
        addresses.push_back({text.substr(0, colon), colon == std::string::npos ? "9092" : text.substr(colon + 1)});
    }
    return addresses;
}

std::string host_of(const GaugeSource& gauge) {
    if (gauge.kind == GaugeKind::promql) return boost::urls::parse_uri(gauge.url)->host_address();
    return gauge.kind == GaugeKind::sql ? postgres::parse_url(gauge.url).host : redis::parse_url(gauge.url).host;
}

std::set<std::string> hosts_of(const Scenario& scenario) {
    std::set<std::string> hosts;
    for (const auto& [name, load] : scenario.load) {
        if (load.http) hosts.insert(address_of(*load.http).host);
    }
    for (const auto& [name, database] : scenario.databases) {
        for (const auto& url : {database.url, database.admin_url, database.canary_url, database.pooler_url}) {
            if (!url.empty() && !url.starts_with("${secret:")) hosts.insert(postgres::parse_url(url).host);
        }
    }
    for (const auto& [name, server] : scenario.redis) {
        if (!server.url.starts_with("${secret:")) hosts.insert(redis::parse_url(server.url).host);
    }
    for (const auto& [name, gauge] : scenario.needs.gauges) {
        if (gauge.kind == GaugeKind::promql) hosts.insert(host_of(gauge));
    }
    if (scenario.kafka) {
        for (const auto& broker : broker_addresses(*scenario.kafka)) hosts.insert(broker.host);
    }
    return hosts;
}

std::string service_named_by(const std::string& host, const std::string& name_space) {
    const auto labels = split(host, '.');
    if (labels.empty() || host.contains(':') || host == "localhost") return {};
    const bool inside = labels.size() == 1 || (labels[1] == name_space && (labels.size() == 2 || labels[2] == "svc"));
    return inside ? labels[0] : "";
}

std::string origin_service(const std::string& service) {
    return service.substr(0, 46) + "-peakproof-origin";
}

std::string target_service(const HttpLoad& load) {
    const auto host = address_of(load).host;
    const auto labels = split(host, '.');
    return service_named_by(host, labels.size() > 2 ? labels[1] : "");
}

}  // namespace peakproof
