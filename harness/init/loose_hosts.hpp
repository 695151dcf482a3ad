#pragma once

#include "checks/audit/model.hpp"
#include "harness/init/outside_servers.hpp"

/// The hosts that objects still name once their clients' settings have been patched.
namespace peakproof {

/// Adds patches that replace each other mention of a server that has a throwaway, as in a script that waits for it.
/// `objects` are without the patches.
void replace_mentions(const std::vector<yaml::Node>& objects, const Replacements& replaced, PatchList& patches);

/// One piece of advice for each host that is outside all namespaces of the run.
std::vector<std::string> hosts_left_outside(const std::vector<yaml::Node>& patched, const Scenario& run);

/// Advice for each broker or store, such as RabbitMQ, that is called by a Service which the manifests lack.
std::vector<std::string> stores_not_held(const audit::Model& model);

}  // namespace peakproof
