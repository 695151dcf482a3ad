#include "kind-cluster/kind/kind_config.hpp"

#include "kind-cluster/cluster_home.hpp"

namespace peakproof::lab {

json::value kind_config(const ClusterShape& shape) {
    // The control plane requests about a core, which a small machine's only node could not spare for the workloads.
    json::array nodes(1, json::object{{"role", "control-plane"}});
    for (int number = 1; number <= shape.nodes; ++number) {
        json::object node{{"role", "worker"}};
        const auto zone = zone_of(shape, number);
        if (!zone.empty()) node["labels"] = json::object{{"topology.kubernetes.io/zone", zone}};
        nodes.push_back(node);
    }
    // With no apiVersion, kind converts a patch for whichever kubeadm the node has; a mismatch would be skipped
    // silently.
    const json::object timings{{"kind", "ClusterConfiguration"},
                               {"controllerManager", json::object{{"extraArgs", to_json(autoscaler_flags(shape))}}}};
    return json::object{{"kind", "Cluster"},
                        {"apiVersion", "kind.x-k8s.io/v1alpha4"},
                        {"nodes", nodes},
                        {"kubeadmConfigPatches", json::array(1, json::value(json::serialize(timings)))}};
}

}  // namespace peakproof::lab
