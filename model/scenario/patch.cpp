#include "model/scenario/patch.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "model/scenario/objects.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

bool has_named_items(const Node& list) {
    return list.kind == Node::Kind::sequence && !list.children.empty() &&
           std::ranges::all_of(list.children, [](const Node& item) { return static_cast<bool>(item["name"]); });
}

Node& member_of(Node& map, const std::string& key) {
    map.kind = Node::Kind::map;
    auto* found = map.find(key);
    return found != nullptr ? *found : map.children.emplace_back(Node{.key = key, .where = map.where});
}

Node& item_named(Node& list, const std::string& name) {
    list.kind = Node::Kind::sequence;
    const auto found = std::ranges::find(list.children, name, [](const Node& item) { return item["name"].text; });
    return found != list.children.end() ? *found : list.children.emplace_back(Node{.where = list.where});
}

void merge_into(Node& target, const Node& change) {
    if (change.kind == Node::Kind::map) {
        if (target.kind != Node::Kind::map)
            target = {.kind = Node::Kind::map, .key = target.key, .where = change.where};
        for (const auto& member : change.children) merge_into(member_of(target, member.key), member);
        std::erase_if(target.children, [](const Node& member) { return !member; });
    } else if (has_named_items(change) && has_named_items(target)) {
        for (const auto& item : change.children) merge_into(item_named(target, item["name"].text), item);
    } else {
        auto key = target.key;
        target = change;
        target.key = std::move(key);
    }
}

// A Secret takes the values as plain text, wherever it had them before.
std::string patch_data(const Node& change, Node& object) {
    const bool is_secret = object["kind"].text == "Secret";
    if (!is_secret && object["kind"].text != "ConfigMap") return "has no data: that is for a ConfigMap or a Secret";
    for (auto entry : change.children) {
        if (entry && entry.kind != Node::Kind::scalar) return fmt::format("takes only text for {}", entry.key);
        for (const auto* section : {"data", "stringData", "binaryData"}) {
            if (auto* values = object.find(section))
                std::erase_if(values->children, [&](const Node& old) { return old.key == entry.key; });
        }
        entry.quoted = true;
        if (entry) member_of(member_of(object, is_secret ? "stringData" : "data"), entry.key) = entry;
    }
    return {};
}

std::string patch_container(const Patch& patch, Node& pod) {
    std::vector<std::string> names;
    for (const auto* list : {"containers", "initContainers"}) {
        if (!pod[list]) continue;
        for (auto& container : pod.find(list)->children) {
            names.push_back(container["name"].text);
            if (!patch.in_container.empty() && names.back() != patch.in_container) continue;
            for (const auto& [name, value] : patch.env) {
                auto& variables = member_of(container, "env");
                const auto variable = yaml::from_json({{"name", name}, {"value", value}}, container.where);
                item_named(variables, name) = variable;
                // Where a name is repeated, the last one counts.
                for (auto& again : variables.children) {
                    if (again["name"].text == name) again = variable;
                }
            }
            if (patch.container) merge_into(container, patch.container);
            return {};
        }
    }
    return fmt::format("has no container '{}'; {}", patch.in_container, suggest(patch.in_container, names));
}

std::string patch_object(const Patch& patch, Node& object) {
    if (patch.spec) merge_into(member_of(object, "spec"), patch.spec);
    if (patch.metadata) merge_into(member_of(object, "metadata"), patch.metadata);
    if (auto problem = patch.data ? patch_data(patch.data, object) : ""; !problem.empty()) return problem;
    if (!patch.pod && !patch.container && patch.env.empty()) return {};
    auto* pod = pod_spec_of(object);
    if (pod == nullptr) return "has no pod template";
    auto problem = patch_container(patch, *pod);
    if (patch.pod) merge_into(*pod, patch.pod);
    return problem;
}

}  // namespace

void Patch::describe(Fields& fields) {
    const auto any_map = [&](std::string_view key, Node& target, std::string_view help) {
        const auto read = [&](const Node& node, Findings& findings) {
            if (node.kind != Node::Kind::map) findings.add(node.where, fmt::format("{}: expected a map", key));
            target = node;
        };
        fields.custom(key, help, read, [] { return json::object{{"type", "object"}}; });
    };
    fields.required("object", object, "KIND/NAME, such as Deployment/api.");
    fields.optional("when", when, "Apply it only if this is true.");
    fields.optional("unless", unless, "Apply it only if this is false.");
    fields.optional("remove", remove, "Leave the object out.");
    fields.optional("in_container", in_container,
                    "The container or init container that `env` and `container` change. Default: the first container.");
    fields.optional("env", env, "Variables of that container.");
    any_map("container", container, "Merged into that container.");
    any_map("pod", pod, "Merged into its pods' spec.");
    any_map("spec", spec, "Merged into its spec.");
    any_map("metadata", metadata, "Merged into its metadata.");
    any_map("data", data, "Keys of a ConfigMap or a Secret, in plain text.");
    fields.demand(in_container.empty() || container || !env.empty(), "in_container", "goes with `env` or `container`");
}

void apply_patches(const std::vector<Patch>& patches, std::vector<Node>& manifests, Findings& findings,
                   const yaml::Location& where) {
    const auto names = manifests | std::views::transform(kind_and_name) | std::ranges::to<std::vector>();
    for (const auto& patch : patches) {
        if (!std::ranges::contains(names, patch.object))
            findings.add(where,
                         fmt::format("patches: '{}' is not deployed; {}", patch.object, suggest(patch.object, names)));
        if (!patch.when || patch.unless) continue;
        // A hook may share its name with an object of the release.
        const auto is_meant = [&](const Node& object) { return kind_and_name(object) == patch.object; };
        if (patch.remove) std::erase_if(manifests, is_meant);
        for (auto& object : manifests) {
            if (const auto problem = is_meant(object) ? patch_object(patch, object) : ""; !problem.empty())
                findings.add(where, fmt::format("patches: {} {}", patch.object, problem));
        }
    }
}

}  // namespace peakproof
