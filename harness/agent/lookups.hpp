#pragma once

// What only a pod can find out: how the network looks from inside the cluster.

#include <set>
#include <string>
#include <vector>

#include "model/scenario/addresses.hpp"

namespace peakproof {

std::set<std::string> addresses_of(const std::string& host);
bool accepts_connections(const HostPort& address);
/// The hosts that Kafka's clients are told to dial.
std::vector<std::string> advertised_brokers(const kafka::Settings& settings);

}  // namespace peakproof
