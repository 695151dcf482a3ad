#include "kind-cluster/kind/kind_fence.hpp"

#include <future>

#include <fmt/ranges.h>

#include "kind-cluster/resources.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

// kind's defaults.
constexpr const char* kind_pod_range = "10.244.0.0/16";
constexpr const char* kind_service_range = "10.96.0.0/16";

constexpr const char* fence_script = "/opt/cni/bin/peakproof-fence";
constexpr const char* dns_deployment = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";

/// The node containers, which have the names of their nodes.
class KindNodes {
public:
    KindNodes(ContainerEngine engine, const kube::Client& client) : engine_(std::move(engine)) {
        for (const auto& node : client.list("/api/v1/nodes").items) {
            names_.push_back(text_at(node, "/metadata/name"));
            for (const auto& address : array_at(node, "/status/addresses")) {
                if (text_at(address, "/type") == "InternalIP") addresses_.insert(text_at(address, "/address"));
            }
        }
    }

    const Addresses& addresses() const { return addresses_; }

    std::string run_on_one(const std::vector<std::string>& command) const {
        return engine_.exec(names_.at(0), command);
    }

    std::vector<std::string> run_on_each(const std::vector<std::string>& command, const std::string& input = {}) const {
        std::vector<std::future<std::string>> running;
        running.reserve(names_.size());
        for (const auto& name : names_)
            running.push_back(std::async(std::launch::async, [&] { return engine_.exec(name, command, input); }));
        std::vector<std::string> outputs;
        outputs.reserve(running.size());
        for (auto& each : running) outputs.push_back(each.get());
        return outputs;
    }

private:
    ContainerEngine engine_;
    std::vector<std::string> names_;
    Addresses addresses_;
};

class KindFence : public Fence {
public:
    KindFence(const ContainerEngine& engine, const kube::Client& client) : client_(client), nodes_(engine, client) {}

    bool has_way_out() const override { return true; }

    std::map<std::string, Addresses> resolve(const std::set<std::string>& names) const override {
        std::map<std::string, Addresses> found;
        if (names.empty()) return found;
        std::vector<std::string> command{fence_script, "resolve"};
        command.append_range(names);
        for (const auto& line : split(nodes_.run_on_one(command), '\n')) {
            if (const auto words = split(line, ' '); words.size() == 2) found[words[0]].insert(words[1]);
        }
        return found;
    }

    void open(const std::string& name_space, const Addresses& addresses) const override {
        nodes_.run_on_each({fence_script, "open", name_space, fmt::to_string(fmt::join(addresses, ","))});
    }

    // By age and not by date, since the engine may have a clock of its own.
    std::vector<Attempt> new_lookups() override {
        const auto now = Clock::now();
        const std::string pods = "/api/v1/namespaces/kube-system/pods";
        std::vector<Attempt> attempts;
        for (const auto& pod : client_.list(pods + "?labelSelector=k8s-app%3Dkube-dns").items) {
            if (!text_at(pod, "/metadata/deletionTimestamp").empty()) continue;
            const auto log = client_.send({.url = fmt::format("{}/{}/log?sinceSeconds={}", pods,
                                                              text_at(pod, "/metadata/name"), since(read_) / 1s + 2)});
            kube::require_ok(log, "read CoreDNS's log");
            attempts.append_range(read_lookups(log.body));
        }
        read_ = now;
        return attempts;
    }

    std::vector<Attempt> refusals() const override {
        std::vector<Attempt> attempts;
        for (const auto& listing : nodes_.run_on_each(refusals_command()))
            attempts.append_range(read_refusals(listing, since(made_)));
        return attempts;
    }

private:
    kube::Client client_;
    KindNodes nodes_;
    Clock::time_point made_ = Clock::now();
    Clock::time_point read_ = made_;
};

}  // namespace

void log_lookups(const kube::Client& client) {
    const std::string settings = "/api/v1/namespaces/kube-system/configmaps/coredns";
    auto corefile = text_at(client.get(settings), "/data/Corefile");
    if (!corefile.contains(lookup_log_settings())) {
        corefile.insert(corefile.find('\n', corefile.find('{')) + 1, lookup_log_settings() + "\n");
        client.patch(settings, kube::Patch::merge, {{"data", {{"Corefile", corefile}}}});
    }
    // A new pod reads the settings at once. On the control plane, no fault on a node takes its log away.
    client.patch(dns_deployment, kube::Patch::merge, json::parse(R"({"spec": {"replicas": 1, "template": {"spec": {
        "nodeSelector": {"node-role.kubernetes.io/control-plane": ""}}}}})"));
}

bool logs_lookups(const kube::Client& client) {
    const auto dns = client.get(dns_deployment);
    return integer_at(dns, "/status/observedGeneration") == integer_at(dns, "/metadata/generation") &&
           integer_at(dns, "/status/replicas") == 1 && integer_at(dns, "/status/updatedReplicas") == 1 &&
           integer_at(dns, "/status/readyReplicas") == 1;
}

void raise_kind_fence(const ContainerEngine& engine, const kube::Client& client) {
    for (const auto& object : resource_objects("host-network-policy.yaml")) client.apply(object, {});
    const KindNodes nodes(engine, client);
    auto inside = nodes.addresses();
    inside.insert(kind_pod_range);
    const auto script =
        resource("fence.sh", {{"rules", fence_rules(inside, kind_service_range)}, {"pod_range", kind_pod_range}});
    nodes.run_on_each({"sh", "-ec", R"(cat >"$0.$$"; chmod 755 "$0.$$"; mv "$0.$$" "$0"; "$0" install)", fence_script},
                      script);
}

std::unique_ptr<Fence> kind_fence(const ContainerEngine& engine, const kube::Client& client) {
    return std::make_unique<KindFence>(engine, client);
}

}  // namespace peakproof::lab
