#pragma once

#include <memory>

#include "harness/kube/client.hpp"
#include "kind-cluster/container_engine.hpp"
#include "kind-cluster/fence/fence.hpp"

/// kind's nodes have a route out. Rules inside each node container, and nowhere else, keep the pods off it.
namespace peakproof::lab {

/// Makes CoreDNS log the lookups that leave the cluster. It does not wait, and changes nothing the second time.
void log_lookups(const kube::Client& client);
bool logs_lookups(const kube::Client& client);

/// Throws unless every node is fenced. It keeps the openings of a fence that already stands.
void raise_kind_fence(const ContainerEngine& engine, const kube::Client& client);

std::unique_ptr<Fence> kind_fence(const ContainerEngine& engine, const kube::Client& client);

}  // namespace peakproof::lab
