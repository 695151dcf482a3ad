#include "model/scenario/patch.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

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

std::string patch_object(const Patch& patch, Node& object) {
    if (patch.spec) merge_into(member_of(object, "spec"), patch.spec);
    if (!patch.pod && !patch.container && patch.env.empty()) return {};
    if (object["spec"]["template"]["spec"]["containers"].children.empty()) return "has no pod template";
    auto& pod = member_of(member_of(member_of(object, "spec"), "template"), "spec");
    auto& container = member_of(pod, "containers").children.front();
    for (const auto& [name, value] : patch.env) {
        item_named(member_of(container, "env"), name) =
            yaml::from_json({{"name", name}, {"value", value}}, object.where);
    }
    if (patch.container) merge_into(container, patch.container);
    if (patch.pod) merge_into(pod, patch.pod);
    return {};
}

std::string kind_and_name(const Node& object) {
    return object["kind"].text + "/" + object["metadata"]["name"].text;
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
    fields.optional("env", env, "Variables of its first container.");
    any_map("container", container, "Merged into its first container.");
    any_map("pod", pod, "Merged into its pods' spec.");
    any_map("spec", spec, "Merged into its spec.");
}

void apply_patches(const std::vector<Patch>& patches, std::vector<Node>& manifests, Findings& findings,
                   const yaml::Location& where) {
    const auto names = manifests | std::views::transform(kind_and_name) | std::ranges::to<std::vector>();
    for (const auto& patch : patches) {
        if (!std::ranges::contains(names, patch.object))
            findings.add(where,
                         fmt::format("patches: '{}' is not deployed; {}", patch.object, suggest(patch.object, names)));
        const auto object = std::ranges::find(manifests, patch.object, kind_and_name);
        if (object == manifests.end() || !patch.when || patch.unless) continue;
        if (patch.remove) {
            manifests.erase(object);
        } else if (const auto problem = patch_object(patch, *object); !problem.empty()) {
            findings.add(where, fmt::format("patches: {} {}", patch.object, problem));
        }
    }
}

}  // namespace peakproof
