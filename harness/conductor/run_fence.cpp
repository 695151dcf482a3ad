#include "harness/conductor/run_fence.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "harness/observers/kubernetes_states.hpp"
#include "harness/undo/journal.hpp"
#include "kind-cluster/fence/search_path.hpp"
#include "manifests/host_scanner.hpp"
#include "manifests/names.hpp"
#include "manifests/outside_hosts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof {
namespace {

constexpr Duration fence_period = 5s;
// Against an application that makes names up, as a crawler does.
constexpr std::size_t most_lookups_of_a_pod = 2000;
constexpr std::size_t most_calls_told = 100;

void refuse_host_network(const yaml::Node& node) {
    if (node["containers"] && yaml::is_true(node["hostNetwork"].text)) {
        throw BadInput(fmt::format(
            "{}: on kind, a pod with hostNetwork could reach any host. Leave that out, or use --cluster embedded.",
            node["hostNetwork"].where.to_string()));
    }
    for (const auto& child : node.children) refuse_host_network(child);
}

bool is_ipv4(const std::string& host) {
    return manifest::is_ip_address(host) && !host.contains(':');
}

/// Those written by hand, in an EndpointSlice or an Endpoints object, for a Service that `is_allowed`.
lab::Addresses endpoints_in(const json::value& object, const std::function<bool(const std::string&)>& is_allowed) {
    lab::Addresses addresses;
    if (is_allowed(text_at(object, "/metadata/labels/kubernetes.io~1service-name"))) {
        for (const auto& endpoint : array_at(object, "/endpoints")) addresses.insert(text_at(endpoint, "/addresses/0"));
    }
    for (const auto& subset : array_at(object, "/subsets")) {
        if (!is_allowed(text_at(object, "/metadata/name"))) break;
        for (const auto& address : array_at(subset, "/addresses")) addresses.insert(text_at(address, "/ip"));
    }
    return addresses;
}

/// A Service has no address before it is deployed, and a headless one none before a pod is Ready.
class ClusterServices {
public:
    ClusterServices(const kube::Client& cluster, const LoadedScenario& loaded, std::string name_space)
        : own_(std::move(name_space)) {
        for (const auto& object : loaded.manifests) {
            if (object["kind"].text == "Service") by_namespace_[loaded.namespace_of(object)].push_back(object);
        }
        for (auto& service : cluster.list("/api/v1/services").items) {
            service.as_object()["kind"] = "Service";
            by_namespace_[text_at(service, "/metadata/namespace")].push_back(yaml::from_json(service, {}));
        }
    }

    bool has(const std::string& host) const {
        return std::ranges::any_of(by_namespace_, [&](const auto& entry) {
            const manifest::OwnServices services(entry.second, entry.first);
            return (entry.first == own_ || host.contains("." + entry.first)) &&
                   services.find(services.named_by(host)) != nullptr;
        });
    }

private:
    std::string own_;
    std::map<std::string, std::vector<yaml::Node>> by_namespace_;
};

}  // namespace

RunFence::RunFence(const Site& site, const LoadedScenario& loaded, std::string name_space, Listener listener)
    : site_(site),
      loaded_(loaded),
      name_space_(std::move(name_space)),
      listener_(std::move(listener)),
      fence_(site.lab()->fence()),
      pods_(site.cluster(), kube::namespaced_path("v1", name_space_, "pods"),
            {.on_change = [this](const json::value& pod, bool /*gone*/) { note_pod(pod); },
             .on_gap = [](Duration /*length*/, const std::string& /*reason*/) {}}) {
    if (has_way_out()) {
        for (const auto& object : loaded.manifests) refuse_host_network(object);
        for (const auto& host : loaded.scenario.allow_hosts) allowed_.insert(manifest::canonical_host(host));
        open_ = allowed_addresses();
        fence_->open(name_space_, open_);  // Even with none, since a run that was killed may have left its own.
    }
    follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

RunFence::~RunFence() {
    follower_ = {};
    try {
        tell_of_names();
        tell_of_addresses();
    } catch (const std::exception& error) {
        listener_.warn(fmt::format("the outside hosts that pods tried are not all known: {}", error.what()));
    }
    try {
        // The guardian may still have to reach a database.
        if (open_.empty() || site_.options().keep || !Journal(site_.cluster(), name_space_).entries().empty()) return;
        fence_->open(name_space_, {});
    } catch (const std::exception& error) {
        listener_.warn(fmt::format("the namespace {} may still reach `allow_hosts`: {}", name_space_, error.what()));
    }
}

void RunFence::note_pod(const json::value& pod) {
    const auto state = pod_state(pod);
    const std::scoped_lock lock(mutex_);
    if (!state.ip.empty())
        workloads_[state.ip] =
            name_in_run(loaded_.scenario, name_space_, state.workload.empty() ? state.name : state.workload);
}

std::map<std::string, std::string> RunFence::workloads() const {
    const std::scoped_lock lock(mutex_);
    return workloads_;
}

lab::Addresses RunFence::allowed_addresses() const {
    if (allowed_.empty()) return {};
    auto names = allowed_;
    std::erase_if(names, [](const auto& host) { return manifest::is_ip_address(host) || host.contains(".svc."); });
    auto addresses = allowed_;
    for (const auto& found : std::views::values(fence_->resolve(names))) addresses.insert_range(found);

    const auto is_allowed = [&](const std::string& service) { return allowed_.contains(service); };
    for (const auto& object : loaded_.manifests) {
        if (object["kind"].text.starts_with("Endpoint"))
            addresses.insert_range(endpoints_in(yaml::to_json(object), is_allowed));
    }
    const auto slices = kube::namespaced_path("discovery.k8s.io/v1", name_space_, "endpointslices");
    for (const auto& slice : site_.cluster().list(slices).items)
        addresses.insert_range(endpoints_in(slice, is_allowed));
    std::erase_if(addresses, std::not_fn(is_ipv4));
    return addresses;
}

void RunFence::follow(const std::stop_token& stop) {
    while (sleep_for(fence_period, stop)) {
        try {
            // An old address stays open, since pods may have cached it.
            auto wanted = allowed_addresses();
            wanted.insert_range(open_);
            if (wanted != open_) fence_->open(name_space_, wanted);
            open_ = std::move(wanted);
            tell_of_names();
        } catch (const std::exception&) {
            continue;  // The next round makes up for it, and the destructor tells of a lasting failure.
        }
    }
}

void RunFence::tell_of_names() {
    for (const auto& [pod, name] : fence_->new_lookups()) {
        if (lookups_[pod].size() < most_lookups_of_a_pod) lookups_[pod].insert(name);
    }
    const auto pods = workloads();
    std::vector<lab::Attempt> fresh;
    for (const auto& pod : std::views::keys(pods)) {
        for (const auto& name : lab::names_asked_for(lookups_[pod], name_space_)) {
            if (!allowed_.contains(name) && !weighed_.contains({pod, name})) fresh.push_back({pod, name});
        }
    }
    fresh.resize(std::min(fresh.size(), most_calls_told - told_.size()));
    if (fresh.empty()) return;

    const ClusterServices services(site_.cluster(), loaded_, name_space_);
    auto addresses = fence_->resolve(std::views::transform(fresh, &lab::Attempt::host) | std::ranges::to<std::set>());
    for (const auto& attempt : fresh) {
        weighed_.insert(attempt);
        const auto& found = addresses[attempt.host];
        // Such as the short form of an allowed name.
        const bool gets_through = !found.empty() && std::ranges::includes(open_, found);
        if (gets_through || services.has(attempt.host)) continue;
        refused_names_.insert(attempt.host);
        behind_names_.insert_range(found);
        tell(attempt.host, pods.at(attempt.pod));
    }
}

void RunFence::tell_of_addresses() {
    const auto refusals = fence_->refusals();
    if (refusals.empty()) return;
    for (const auto& found : std::views::values(fence_->resolve(refused_names_))) behind_names_.insert_range(found);
    const auto pods = workloads();
    const auto has_told_of = [&](const std::string& workload) {
        return std::ranges::any_of(refused_names_, [&](const auto& name) { return told_.contains({name, workload}); });
    };
    for (const auto& [pod, address] : refusals) {
        if (!pods.contains(pod)) continue;
        if (!behind_names_.contains(address) || !has_told_of(pods.at(pod))) tell(address, pods.at(pod));
    }
}

void RunFence::tell(const std::string& host, const std::string& workload) {
    if (told_.size() < most_calls_told && told_.emplace(host, workload).second)
        listener_.on_call({printable(host), workload});
}

std::string advice_on(const std::vector<OutsideCall>& calls, bool has_way_out) {
    std::map<std::string, std::set<std::string>> callers;
    for (const auto& call : calls) callers[call.host].insert(call.workload);
    std::vector<std::string> hosts;
    hosts.reserve(callers.size());
    for (const auto& [host, workloads] : callers)
        hosts.push_back(fmt::format("{} (by {})", host, fmt::join(workloads, ", ")));
    return fmt::format(
        "Calls to hosts outside the lab cluster were refused: {}.\nPoint the pods at a throwaway server, with a patch. "
        "Or, if a host may be loaded and written to, list it under `allow_hosts`{}.",
        fmt::join(hosts, ", "), has_way_out ? "" : " and use --cluster kind: the embedded cluster has no route out");
}

}  // namespace peakproof
