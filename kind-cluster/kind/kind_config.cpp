#include "kind-cluster/kind/kind_config.hpp"

#include "kind-cluster/cluster_home.hpp"

namespace peakproof::lab {

json::value kind_config(const ClusterShape& shape) {
    json::array nodes;
    for (int number = 1; number <= shape.nodes; ++number) {
        json::object node{{"role", number == 1 ? "control-plane" : "worker"}};
        const auto zone = zone_of(shape, number);
        if (!zone.empty()) node["labels"] = json::object{{"topology.kubernetes.io/zone", zone}};
        nodes.push_back(node);
    }
    // With no apiVersion, kind converts a patch for whichever kubeadm the node has; a mismatch would be skipped
    // silently.
    const json::object timings{{"kind", "ClusterConfiguration"},
                               {"controllerManager", json::object{{"extraArgs", to_json(autoscaler_flags(shape))}}}};
    const json::object untainted{{"kind", "InitConfiguration"},
                                 {"nodeRegistration", json::object{{"taints", json::array()}}}};
    json::array patches;
    patches.emplace_back(json::serialize(timings));
    // On a lone node kind removes the taint itself, and fails if it finds none.
    if (shape.nodes > 1) patches.emplace_back(json::serialize(untainted));
    return json::object{{"kind", "Cluster"},
                        {"apiVersion", "kind.x-k8s.io/v1alpha4"},
                        {"nodes", nodes},
                        {"kubeadmConfigPatches", patches}};
}

}  // namespace peakproof::lab
