#include "model/scenario/overrides.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "model/scenario/scenario_parser.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

template <class Map>
std::string suggest_key(const std::string& word, const Map& map) {
    return suggest(word, std::views::keys(map) | std::ranges::to<std::vector>());
}

// A check or fault keeps its own settings under its type, beside these.
bool is_shared_key(const std::string& key) {
    static const std::set<std::string> keys{"name", "at", "after", "pause", "when", "for", "wait_at_most"};
    return keys.contains(key);
}

auto body_of(auto& item) {
    return std::ranges::find_if_not(item.children, is_shared_key, &Node::key);
}

std::vector<std::string> steps_into(const Node& list) {
    const bool has_types = list.key == "checks" || list.key == "faults";
    std::vector<std::string> steps;
    for (const auto& item : list.children) {
        if (item["name"]) {
            steps.push_back(item["name"].text);
        } else {
            steps.push_back(has_types && body_of(item) != item.children.end() ? body_of(item)->key
                                                                              : std::to_string(steps.size()));
        }
    }
    return steps;
}

// In a list, a step is an index, an item's name, or an item's type: checks.http_slo.p99.
Node& step_into_list(Node& list, const std::string& step) {
    std::vector<Node*> matches;
    for (auto&& [index, item] : std::views::enumerate(list.children)) {
        if (step == std::to_string(index) || item["name"].text == step) return item;
        if (item.find(step) != nullptr) matches.push_back(&item);
    }
    if (matches.size() == 1) return *matches.front();
    if (!matches.empty())
        throw BadInput(
            fmt::format("'{}' matches {} items of {}; give a name or an index", step, matches.size(), list.key));
    throw BadInput(fmt::format("{} has no item '{}'; {}", list.key, step, suggest(step, steps_into(list))));
}

Node& step_into(Node& parent, const std::string& step, const yaml::Location& where) {
    if (parent.kind == Node::Kind::sequence) return step_into_list(parent, step);
    if (auto* child = parent.find(step)) return *child;
    parent.kind = Node::Kind::map;
    return parent.children.emplace_back(Node{.key = step, .where = where});
}

Node& settings_holding(Node& item, const std::string& key) {
    const auto body = body_of(item);
    return is_shared_key(key) || body == item.children.end() || item.find(key) != nullptr ? item : *body;
}

void set_path(Node& root, const std::string& path, const std::string& value, const yaml::Location& where) {
    const auto steps = split(path, '.');
    Node* node = &root;
    // A fault's timing can be taken away, so that another can take its place.
    if (steps.size() == 3 && steps[0] == "faults" && value == "null") {
        auto& fault = step_into(step_into(root, steps[0], where), steps[1], where);
        std::erase_if(settings_holding(fault, steps[2]).children,
                      [&](const Node& child) { return child.key == steps[2]; });
        return;
    }
    for (const auto& [depth, step] : std::views::enumerate(steps)) {
        if (depth == 2 && (steps[0] == "checks" || steps[0] == "faults")) node = &settings_holding(*node, step);
        node = &step_into(*node, step, where);
    }
    *node = {.kind = Node::Kind::scalar, .key = node->key, .text = value, .where = where};
}

/// The keys at the top of a scenario that hold a single value.
std::vector<std::string> plain_top_keys() {
    const auto schema = scenario_schema({});
    std::vector<std::string> keys;
    for (const auto& key : schema.at("properties").as_object()) {
        if (value_at(key.value(), "/type").is_array()) keys.emplace_back(key.key());
    }
    return keys;
}

BadInput unknown_name(const std::string& name, const Params& params) {
    auto names = std::views::keys(params) | std::ranges::to<std::vector>();
    names.append_range(plain_top_keys());
    auto advice = suggest(name, names);
    if (!advice.ends_with('?')) advice += ", or give a path such as checks.http_slo.p99";
    return BadInput(fmt::format("unknown param '{}'; {}", name, advice));
}

}  // namespace

Overrides parse_assignments(std::string_view flag, const std::vector<std::string>& assignments) {
    Overrides overrides;
    for (const auto& assignment : assignments) {
        const auto equals = assignment.find('=');
        if (equals == 0 || equals == std::string::npos) throw BadInput(fmt::format("{} takes NAME=VALUE", flag));
        overrides[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    return overrides;
}

Params settle_params(Node& root, const std::string& variant, const Overrides& overrides, Findings& findings) {
    Params params;
    std::map<std::string, Params> variants;
    if (root["params"]) Fields::read_value(root["params"], findings, params);
    if (root["variants"]) Fields::read_value(root["variants"], findings, variants);
    for (const auto& each : root["variants"].children) {
        for (const auto& setting : each.children) {
            if (params.contains(setting.key)) continue;
            findings.add(setting.where,
                         fmt::format("unknown param '{}'; {}", setting.key, suggest_key(setting.key, params)));
        }
    }
    if (!variant.empty() && !variants.contains(variant)) {
        findings.add(root["variants"] ? root["variants"].where : root.where,
                     fmt::format("unknown variant '{}'; {}", variant,
                                 variants.empty() ? "the scenario has no `variants`" : suggest_key(variant, variants)));
    }
    for (const auto& [name, value] : variants[variant]) params[name] = value;
    std::erase_if(root.children, [](const Node& child) { return child.key == "params" || child.key == "variants"; });

    for (const auto& [key, value] : overrides) {
        const yaml::Location where{std::make_shared<const std::string>("--set " + key)};
        try {
            if (params.contains(key)) {
                params[key] = value;
            } else if (key.contains('.') || root[key].kind == Node::Kind::scalar ||
                       std::ranges::contains(plain_top_keys(), key)) {
                set_path(root, key, value, where);
            } else {
                throw unknown_name(key, params);
            }
        } catch (const BadInput& error) {
            findings.add(where, error.what());
        }
    }
    return params;
}

}  // namespace peakproof
