#include "harness/conductor/outside_settings.hpp"

#include <set>

#include <fmt/format.h>

#include "manifests/host_scanner.hpp"
#include "manifests/outside_hosts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {

PresentSettings read_present_settings(const kube::Client& cluster, const std::vector<yaml::Node>& manifests,
                                      const std::string& name_space) {
    PresentSettings present;
    const yaml::Location where{std::make_shared<const std::string>("the namespace " + name_space)};
    for (auto& service : cluster.list(kube::namespaced_path("v1", name_space, "services")).items) {
        service.as_object()["kind"] = "Service";
        present.objects.push_back(yaml::from_json(service, where));
    }
    const auto keep = [&](const json::value& object) { present.objects.push_back(yaml::from_json(object, where)); };
    for (const auto& store : manifest::stores_not_among(manifests)) {
        const auto collection = cluster.collection_path("v1", store.kind, name_space);
        try {
            if (store.kind == "Secret") {
                if (const auto secret = cluster.find(collection + "/" + http::url_encode(store.name))) keep(*secret);
                continue;
            }
            // The least Role may list ConfigMaps, but not get them.
            for (auto& map :
                 cluster.list(collection + "?fieldSelector=" + http::url_encode("metadata.name=" + store.name)).items) {
                map.as_object()["kind"] = store.kind;
                keep(map);
            }
        } catch (const kube::ApiError& error) {
            if (error.status != 403) throw;
            present.warnings.push_back(
                fmt::format("your login may not read the {}, so it was not checked for hosts outside the namespace.",
                            store.title()));
        }
    }
    return present;
}

void refuse_outside_settings(const LoadedScenario& loaded, const std::string& name_space,
                             const std::vector<yaml::Node>& present) {
    std::set<std::string> allowed;
    for (const auto& host : loaded.scenario.allow_hosts) allowed.insert(manifest::canonical_host(host));
    std::string lines;
    for (const auto& found : manifest::outside_hosts(loaded.manifests, name_space, present)) {
        if (allowed.contains(found.host)) continue;
        const auto detour = found.through == found.host ? ", a Service with no selector"
                            : found.through.empty()     ? ""
                                                        : ", through the Service " + found.through;
        lines +=
            "  " +
            printable(fmt::format("{}: {} names {}{}", found.where.to_string(), found.place(), found.host, detour)) +
            "\n";
    }
    if (lines.empty()) return;
    throw BadInput(fmt::format(
        "`deploy` would start pods that can reach hosts outside the namespace {}:\n{}Point each setting at a throwaway "
        "server, with a patch. Or, if the host may be loaded and written to, list it under `allow_hosts`.",
        name_space, lines));
}

}  // namespace peakproof
