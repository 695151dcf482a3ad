#include "harness/patch/nais_spelling.hpp"

#include <fmt/format.h>

#include "harness/patch/declined.hpp"
#include "manifests/nais.hpp"
#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

[[noreturn]] void decline_for_nais(Steps path) {
    throw Declined(fmt::format("A nais Application has no setting for {}.", dotted(path)));
}

void put_in_spec(Node& application, std::string_view keys, Node value, Steps then = {}) {
    put(application, joined(joined(Path{"spec"}, keys_of(keys)), then), std::move(value));
}

// `path` begins with the probe's key.
void spell_probe(Node& application, Steps path, const Node& value) {
    static const std::map<std::string, std::string> keys{
        {"httpGet.path", "path"},           {"httpGet.port", "port"},      {"initialDelaySeconds", "initialDelay"},
        {"periodSeconds", "periodSeconds"}, {"timeoutSeconds", "timeout"}, {"failureThreshold", "failureThreshold"}};
    const auto name = text_of(path.front());
    const auto probe = name.substr(0, name.find("Probe"));
    if (path.size() == 1 && !value) return put_in_spec(application, probe, {});
    const auto own_port = manifest::NaisApplication(manifest::Field(application)).port();
    visit_nodes(value, [&](const Path& inner, const Node& leaf) {
        if (!leaf.children.empty()) return;
        const auto key = keys.find(dotted(joined(path.subspan(1), inner)));
        if (key == keys.end()) decline_for_nais(joined(path, inner));
        const bool goes_without_saying = key->second == "port" && manifest::one_of(leaf.text, {"http", own_port});
        put_in_spec(application, probe + "." + key->second, goes_without_saying ? Node() : leaf);
    });
}

void spell_pre_stop(Node& application, const Node& hook) {
    Node spelled;
    if (const auto& seconds = hook["sleep"]["seconds"]) {
        for (const auto& word : {std::string("sleep"), seconds.text})
            put(spelled, Path{"exec", "command", list_end}, text_node(word));
    }
    put(spelled, Path{"exec", "command"}, hook["exec"] ? hook["exec"]["command"] : spelled["exec"]["command"]);
    put(spelled, Path{"http", "path"}, hook["httpGet"]["path"]);
    put_in_spec(application, "preStopHook", spelled);
}

void spell_in_container(Node& application, Steps path, const Node& value, const Node& container) {
    const auto first = path.empty() ? "" : text_of(path.front());
    if (first.ends_with("Probe")) return spell_probe(application, path, value);
    if (first == "lifecycle") return spell_pre_stop(application, container["lifecycle"]["preStop"]);
    if (!manifest::one_of(first, {"resources", "env", "command"})) decline_for_nais(path);
    put_in_spec(application, first, value, path.subspan(1));
}

}  // namespace

Node with_deployment_field(Node application, Steps path, const Node& value) {
    const manifest::NaisApplication nais{manifest::Field(application)};
    const auto before = nais.deployment_spec();
    const bool is_fixed = !nais.autoscales() && !application["spec"]["replicas"]["disableAutoScaling"];
    auto after = before;
    put(after, path, value);
    const Path container{"template", "spec", "containers", Item{application["metadata"]["name"].text}};
    for (const auto& [where, from, to] : differences(before, after)) {
        if (begins_with(where, container)) {
            spell_in_container(application, Steps(where).subspan(container.size()), to, node_at(after, container));
        } else if (where == Path{"replicas"}) {
            put_in_spec(application, "replicas.min", to);
            if (is_fixed) put_in_spec(application, "replicas.max", to);
        } else if (where == keys_of("template.spec.terminationGracePeriodSeconds")) {
            put_in_spec(application, "terminationGracePeriodSeconds", to);
        } else if (where.front() == Step("strategy")) {
            put_in_spec(application, "strategy", to, Steps(where).subspan(1));
        } else {
            decline_for_nais(where);
        }
    }
    return application;
}

Node with_autoscaler_field(Node application, Steps path, const Node& value) {
    static const std::map<std::string, std::string> keys{
        {"minReplicas", "min"},
        {"maxReplicas", "max"},
        {"behavior.scaleUp.stabilizationWindowSeconds", "scalingStrategy.scaleUpStabilizationWindowSeconds"}};
    visit_nodes(value, [&](const Path& inner, const Node& leaf) {
        if (!leaf.children.empty()) return;
        const auto key = keys.find(dotted(joined(path, inner)));
        if (key == keys.end()) decline_for_nais(joined(path, inner));
        // Once there is a scalingStrategy, only the target in it counts.
        if (leaf && key->second.contains('.') && !application["spec"]["replicas"]["scalingStrategy"]) {
            const auto target = manifest::NaisApplication(manifest::Field(application)).cpu_target()->value();
            put_in_spec(application, "replicas.scalingStrategy.cpu.thresholdPercentage",
                        plain_node(std::to_string(target.value_or(0))));
        }
        put_in_spec(application, "replicas." + key->second, leaf);
    });
    return application;
}

}  // namespace peakproof::patch
