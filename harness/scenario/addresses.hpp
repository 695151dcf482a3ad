#pragma once

#include <string>
#include <vector>

#include "harness/scenario/scenario.hpp"

namespace peakproof {

struct Address {
    std::string host;
    std::string port;
};

Address address_of(const HttpLoad& load);
std::vector<Address> broker_addresses(const kafka::Settings& settings);
std::string host_of(const GaugeSource& gauge);

/// Every host that the scenario sends load to or logs in to.
std::set<std::string> hosts_of(const Scenario& scenario);

/// The Service of `name_space` that a host name means inside that namespace, or empty.
std::string service_named_by(const std::string& host, const std::string& name_space);

/// The copy of a Service that still leads to its pods, once a gateway has taken its place.
std::string origin_service(const std::string& service);

}  // namespace peakproof
