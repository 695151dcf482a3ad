#include "harness/scenario/trigger_settings.hpp"

#include <fmt/format.h>

#include "harness/scenario/deployment.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {

TriggerSettings::TriggerSettings(const json::value& trigger, const std::string& workload,
                                 const std::vector<yaml::Node>& manifests)
    : trigger_(yaml::from_json(trigger, {})), manifests_(manifests) {
    for (const auto& each : manifests) {
        const auto& containers = each["spec"]["template"]["spec"]["containers"].children;
        if (is_workload(each["kind"].text) && each["metadata"]["name"].text == workload && !containers.empty())
            container_ = &containers.front();
    }
}

const yaml::Node& TriggerSettings::object(std::string_view kind, const std::string& name) const {
    static const yaml::Node none;
    const auto found = std::ranges::find_if(manifests_, [&](const auto& each) {
        return each["kind"].text == kind && each["metadata"]["name"].text == name;
    });
    return found != manifests_.end() ? *found : none;
}

std::string TriggerSettings::stored(std::string_view kind, const std::string& name, const std::string& key) const {
    const auto& holder = object(kind, name);
    if (holder["stringData"][key]) return holder["stringData"][key].text;
    return kind == "Secret" ? from_base64(holder["data"][key].text) : holder["data"][key].text;
}

std::string TriggerSettings::variable(const std::string& name) const {
    std::string value;
    const auto take = [&](const std::string& found) { value = found.empty() ? value : found; };
    if (container_ != nullptr) {
        for (const auto& source : (*container_)["envFrom"].children) {
            take(stored("ConfigMap", source["configMapRef"]["name"].text, name));
            take(stored("Secret", source["secretRef"]["name"].text, name));
        }
        for (const auto& entry : (*container_)["env"].children) {
            if (entry["name"].text != name) continue;
            const auto& from = entry["valueFrom"];
            take(entry["value"].text);
            take(stored("ConfigMap", from["configMapKeyRef"]["name"].text, from["configMapKeyRef"]["key"].text));
            take(stored("Secret", from["secretKeyRef"]["name"].text, from["secretKeyRef"]["key"].text));
        }
    }
    if (value.empty()) throw BadInput(fmt::format("the manifests give its workload no variable {}", name));
    return value;
}

std::string TriggerSettings::find(const std::string& key, const std::string& fallback) const {
    const auto& authentication = object("TriggerAuthentication", trigger_["authenticationRef"]["name"].text)["spec"];
    for (const auto& reference : authentication["secretTargetRef"].children) {
        if (reference["parameter"].text == key) return stored("Secret", reference["name"].text, reference["key"].text);
    }
    const auto& metadata = trigger_["metadata"];
    if (metadata[key]) return metadata[key].text;
    return metadata[key + "FromEnv"] ? variable(metadata[key + "FromEnv"].text) : fallback;
}

std::string TriggerSettings::require(const std::string& key) const {
    auto value = find(key);
    if (value.empty()) throw BadInput(fmt::format("its {} trigger needs {}", trigger_["type"].text, key));
    return value;
}

void TriggerSettings::refuse_unless(const std::string& key, const std::vector<std::string>& harmless) const {
    if (const auto value = find(key); !value.empty() && !std::ranges::contains(harmless, value))
        throw BadInput(fmt::format("its {} trigger sets {}, which needs KEDA itself; take it out with a patch",
                                   trigger_["type"].text, key));
}

}  // namespace peakproof
