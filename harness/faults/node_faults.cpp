// drain_node and lose_zone. Each cordons nodes, so that later pods stay off them too, and removes only the pods of the
// run's namespace.

#include <ranges>

#include <fmt/ranges.h>

#include "harness/faults/pod_removal.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

// By owner, so that an operator's pods go too. What nothing would start again elsewhere stays.
Pods movable_pods(const FaultContext& context, const std::set<std::string>& nodes) {
    static const std::set<std::string> staying{"", "DaemonSet", "Job", "Node"};
    return living_pods(
        context, [&](const PodState& pod) { return nodes.contains(pod.node) && !staying.contains(pod.owner_kind); });
}

class NodeFault : public Fault {
public:
    void declare(const Scenario& /*scenario*/, Needs& needs) const override { needs.nodes = true; }
    std::optional<FaultTarget> target() const override { return FaultTarget{{"Node"}, "nodes"}; }

    void inject(FaultContext& context) const override {
        const auto nodes = choose(context);
        std::map<std::string, Undo::Object> cordons;
        for (const auto& node : nodes) cordons[node] = cordon_of(context, node);

        for (const auto& [node, cordon] : cordons) context.change_object("the cordon on the node " + node, cordon);
        context.applied(change());
        const auto pods = movable_pods(context, nodes);
        remove(context, pods);
        context.hold([&] {
            for (const auto& [node, cordon] : cordons) context.require_in_force("the node " + node, cordon);
        });
        if (!movable_pods(context, nodes).empty())
            throw std::runtime_error("pods still ran there; they may tolerate a cordon");
        if (pods.empty())
            throw std::runtime_error(fmt::format("no pod of the namespace ran on {}", fmt::join(nodes, ", ")));
        context.observed(fmt::format("{} left {}", counted(std::ssize(pods), "pod"), fmt::join(nodes, ", ")));
    }

private:
    virtual std::set<std::string> choose(const FaultContext& context) const = 0;
    virtual void remove(const FaultContext& context, const Pods& pods) const = 0;

    static Undo::Object cordon_of(const FaultContext& context, const std::string& node) {
        const auto path = "/api/v1/nodes/" + node;
        const auto object = context.cluster.get(path);
        if (!context.on_lab && texts_at(object, "/metadata/labels")[opt_in_label] != "allowed")
            throw std::runtime_error(fmt::format("the node {} lacks the label {}=allowed", node, opt_in_label));
        if (value_at(object, "/spec/unschedulable") == true)
            throw std::runtime_error(fmt::format("the node {} is already cordoned", node));
        context.ask_guardian("try-patch", to_json(path));
        return {path, {{"/spec/unschedulable", {nullptr, true}}}};
    }
};

class DrainNode : public NodeFault {
    void describe(Fields& fields) override {
        fields.required("of", workload_, "The node is the one that runs most of this workload's pods.", "workload");
        fields.optional("within", within_, "How long disruption budgets may hold the drain up. Default: 3m.");
    }

    std::string change() const override {
        return fmt::format("cordon the node with most of {}, and evict the namespace's pods from it", workload_);
    }

    std::set<std::string> choose(const FaultContext& context) const override {
        std::map<std::string, int> pods_on;
        for (const auto& pod : living_pods(context, [&](const PodState& each) { return each.workload == workload_; }))
            ++pods_on[pod.node];
        if (pods_on.empty()) throw std::runtime_error(fmt::format("{} has no running pod", workload_));
        return {std::ranges::max_element(pods_on, {}, [](const auto& entry) { return entry.second; })->first};
    }

    void remove(const FaultContext& context, const Pods& pods) const override { evict(context, pods, within_); }

    std::string workload_;
    Duration within_ = 3min;
};

class LoseZone : public NodeFault {
    void describe(Fields& fields) override {
        fields.required("zone", zone_, "As in the nodes' label topology.kubernetes.io/zone.");
        fields.demand(ClusterShape::is_zone_name(zone_), "zone", "is not a valid zone name");
    }

    std::string change() const override {
        return fmt::format("cordon the nodes of the zone {}, and kill the namespace's pods on them", zone_);
    }

    std::set<std::string> choose(const FaultContext& context) const override {
        std::set<std::string> nodes;
        for (const auto& node :
             context.cluster
                 .list("/api/v1/nodes?labelSelector=" + http::url_encode("topology.kubernetes.io/zone=" + zone_))
                 .items)
            nodes.insert(text_at(node, "/metadata/name"));
        if (nodes.empty()) throw std::runtime_error(fmt::format("no node is in the zone {}", zone_));
        return nodes;
    }

    void remove(const FaultContext& context, const Pods& pods) const override {
        for (const auto& pod : pods) delete_pod(context, pod, true);
    }

    std::string zone_;
};

}  // namespace

std::unique_ptr<Fault> make_drain_node() {
    return std::make_unique<DrainNode>();
}

std::unique_ptr<Fault> make_lose_zone() {
    return std::make_unique<LoseZone>();
}

}  // namespace peakproof
