#include "harness/init/loose_hosts.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "harness/init/throwaway_settings.hpp"
#include "manifests/addresses_in.hpp"
#include "manifests/host_scanner.hpp"
#include "manifests/names.hpp"
#include "manifests/outside_hosts.hpp"
#include "manifests/server_kinds.hpp"
#include "model/scenario/namespaces.hpp"
#include "model/scenario/objects.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

// The usual ports of poolers and of TLS, on which no throwaway server listens.
constexpr std::array other_usual_ports{"6432", "6543", "25060", "6380", "9093", "9094", "9096"};

void replace_host_in(const yaml::Node& object, const std::string& host, const ThrowawayServer& server,
                     PatchList& patches) {
    const Patch place{.object = patches.target(object)};
    const auto has = [&](const std::string& text) {
        auto trial = place;
        trial.replace[text] = "";
        return patches.fits(trial, object);
    };
    // A URL would keep production's login, and be refused.
    if (!has(host) || has("@" + host)) return;
    auto trial = place;
    trial.replace[host] = server.name;
    for (const auto* port : other_usual_ports) {
        for (const auto* mark : {":", " "}) {
            if (const auto old = host + mark + port; has(old))
                trial.replace[old] = server.name + mark + throwaway_port(server.kind);
        }
    }
    if (!patches.fits(trial, object)) trial.replace.erase(host);  // It has a port wherever it stands.
    patches.at(PatchReason::mention, place).patch.replace.merge(trial.replace);
}

}  // namespace

void replace_mentions(const std::vector<yaml::Node>& objects, const Replacements& replaced, PatchList& patches) {
    const auto patched = patches.applied_to(objects);
    std::map<std::string, int> namesakes;
    for (const auto& object : patched) ++namesakes[patches.target(object)];
    for (const auto& object : patched) {
        const bool is_store = manifest::one_of(object["kind"].text, {"ConfigMap", "Secret"});
        if ((!is_store && pod_spec_of(object) == nullptr) || namesakes[patches.target(object)] > 1) continue;
        for (const auto& [host, name] : replaced.by_old_host) {
            // A bare word may mean anything, and a Secret's host stays out of the draft.
            const auto& server = *replaced.find(name);
            if (host.contains('.') && server.replaces.contains(host)) replace_host_in(object, host, server, patches);
        }
    }
}

std::vector<std::string> hosts_left_outside(const std::vector<yaml::Node>& patched, const Scenario& run) {
    std::vector<std::pair<manifest::OutsideHost, std::int64_t>> firsts;  // With how many more name that host.
    for (const auto& name_space : namespaces_of(run, run.name_space)) {
        for (auto& found : manifest::outside_hosts(objects_in(name_space, patched, run, run.name_space), name_space)) {
            if (found.host.contains('.') && !service_in_run(run, found.host, run.name_space).empty()) continue;
            const auto same = std::ranges::find(firsts, found.host, [](const auto& one) { return one.first.host; });
            if (same != firsts.end()) {
                ++same->second;
            } else {
                firsts.emplace_back(std::move(found), 0);
            }
        }
    }
    std::vector<std::string> advice;
    advice.reserve(firsts.size());
    for (const auto& [found, more] : firsts)
        advice.push_back(fmt::format(
            "{} names {}{}: patch it, or list the host in allow_hosts if the load may go there", found.place(),
            found.host, more == 0 ? "" : fmt::format(" (and {})", counted(more, "more setting"))));
    return advice;
}

std::vector<std::string> stores_not_held(const audit::Model& model) {
    std::vector<std::string> advice;
    std::set<std::string> hosts;
    for (const auto& workload : model.workloads) {
        const auto& name_space = workload.object->name_space;
        for (const auto& container : workload.containers) {
            for (const auto& [url, setting] : manifest::addresses_in(container)) {
                // Any other host is outside, and has a TODO of its own.
                const bool is_inside = !url.host.contains('.') || url.host.contains("." + name_space + ".svc");
                if (manifest::product_at(url) != manifest::Product::other_store || url.host.empty() || !is_inside ||
                    url.port == "9092" || manifest::is_loopback(url.host) ||
                    model.service_at(url.host, name_space) != nullptr || !hosts.insert(url.host).second)
                    continue;
                advice.push_back(fmt::format(
                    "{} needs the server {}, which the manifests do not hold, and for which there is no throwaway: add "
                    "it to `deploy`",
                    workload.object->title(), setting.is_secret() ? "in " + setting.name : "at " + url.host));
            }
        }
    }
    return advice;
}

}  // namespace peakproof
