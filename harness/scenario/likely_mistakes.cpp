#include "harness/scenario/likely_mistakes.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "model/scenario/addresses.hpp"
#include "model/scenario/namespaces.hpp"
#include "model/scenario/placeholders.hpp"

namespace peakproof {
namespace {

/// Empty if any port may answer, as with a headless Service or an ExternalName.
std::vector<std::string> only_ports_of(const LoadedScenario& loaded, const std::string& service) {
    std::vector<std::string> ports;
    for (const auto& object : loaded.manifests) {
        const auto& spec = object["spec"];
        if (object["kind"].text != "Service" || name_in_run(loaded.scenario, object) != service ||
            spec["clusterIP"].text == "None" || spec["type"].text == "ExternalName")
            continue;
        for (const auto& port : spec["ports"].children) ports.push_back(port["port"].text);
    }
    return ports;
}

void find_closed_ports(const LoadedScenario& loaded, std::vector<std::string>& warnings) {
    for (const auto& [name, load] : loaded.scenario.load) {
        if (!load.http || load.http->url.contains("${secret:")) continue;
        const auto [host, port] = address_of(*load.http);
        const auto service = service_in_run(loaded.scenario, host, loaded.target.name_space);
        const auto ports = only_ports_of(loaded, service);
        if (ports.empty() || std::ranges::contains(ports, port)) continue;
        warnings.push_back(fmt::format(
            "Warning: {}: the load {} goes to port {}, which the Service {} does not have. Put {} in its URL.",
            loaded.resolved["load"][name].where.to_string(), name, port, service, fmt::join(ports, " or ")));
    }
}

/// The name by which the scenario should call a Secret, if the manifests have it only in another namespace.
std::optional<std::string> secret_elsewhere(const LoadedScenario& loaded, const std::string& written) {
    const auto wanted = locate(written, loaded.target.name_space);
    std::optional<std::string> found;
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text != "Secret" || object["metadata"]["name"].text != wanted.name) continue;
        if (loaded.namespace_of(object) == wanted.name_space) return std::nullopt;
        found = name_in_run(loaded.scenario, object);
    }
    return found;
}

void find_stray_secrets(const LoadedScenario& loaded, const yaml::Node& node, std::vector<std::string>& warnings) {
    constexpr std::string_view prefix = "secret:";
    const auto look = [&](const std::string& reference) -> std::optional<std::string> {
        const auto slash = reference.rfind('/');
        if (!reference.starts_with(prefix) || slash == std::string::npos) return std::nullopt;
        if (const auto name = secret_elsewhere(loaded, reference.substr(prefix.size(), slash - prefix.size()))) {
            warnings.push_back(fmt::format(
                "Warning: {}: the manifests have that Secret only in another namespace. Write ${{secret:{}{}}}.",
                node.where.to_string(), *name, reference.substr(slash)));
        }
        return std::nullopt;
    };
    expand_text(node.text, look);
    for (const auto& child : node.children) find_stray_secrets(loaded, child, warnings);
}

}  // namespace

std::vector<std::string> likely_mistakes(const LoadedScenario& loaded) {
    std::vector<std::string> warnings;
    find_closed_ports(loaded, warnings);
    find_stray_secrets(loaded, loaded.resolved, warnings);
    return warnings;
}

}  // namespace peakproof
