#include "harness/patch/tree.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

std::size_t position_of(const Node& parent, const Step& step) {
    const auto& all = parent.children;
    const auto* key = std::get_if<std::string>(&step);
    if (parent.kind != (key != nullptr ? Node::Kind::map : Node::Kind::sequence)) return all.size();
    if (const auto* index = std::get_if<std::size_t>(&step)) return std::min(*index, all.size());
    const auto is_it = [&](const Node& child) {
        return key != nullptr ? child.key == *key : child["name"].text == std::get<Item>(step).name;
    };
    return static_cast<std::size_t>(std::ranges::find_if(all, is_it) - all.begin());
}

bool is_vacant(const Node& node) {
    return node.kind != Node::Kind::scalar && std::ranges::all_of(node.children, is_vacant);
}

bool has_distinct_names(const Node& list) {
    std::set<std::string_view> names;
    return std::ranges::all_of(list.children, [&](const Node& item) {
        return !item["name"].text.empty() && names.insert(item["name"].text).second;
    });
}

Step step_to(const Node& parent, std::size_t index, bool by_name) {
    if (parent.kind == Node::Kind::map) return parent.children[index].key;
    return by_name ? Step(Item{parent.children[index]["name"].text}) : Step(index);
}

void visit_from(const Node& node, Path& path, const std::function<void(const Path&, const Node&)>& visit) {
    visit(path, node);
    const bool by_name = has_distinct_names(node);
    for (std::size_t index = 0; index < node.children.size(); ++index) {
        path.push_back(step_to(node, index, by_name));
        visit_from(node.children[index], path, visit);
        path.pop_back();
    }
}

// Kubernetes takes a quantity as a number or as text. Anywhere else, it refuses the wrong one.
bool is_same_scalar(const Node& left, const Node& right, Steps path) {
    if (left.text != right.text) return false;
    const auto is_quantity = [](const Step& step) { return step == Step("resources") || step == Step("target"); };
    return left.quoted == right.quoted || yaml::to_json(left) == yaml::to_json(right) ||
           (std::ranges::any_of(path, is_quantity) && path.back() != Step("averageUtilization"));
}

void compare_nodes(const Node& from, const Node& to, Path& path, std::vector<Difference>& found) {
    if (is_vacant(from) && is_vacant(to)) return;
    const bool alike = from.kind == to.kind;
    if (alike && to.kind == Node::Kind::scalar && is_same_scalar(from, to, path)) return;
    const bool is_list = to.kind == Node::Kind::sequence;
    const bool by_name = is_list && (alike || !from) && has_distinct_names(from) && has_distinct_names(to);
    const bool by_index = is_list && alike && !from.children.empty() && from.children.size() <= to.children.size();
    const bool by_key = alike && to.kind == Node::Kind::map;
    if (!by_name && !by_index && !by_key) return found.push_back({path, from, to});
    const auto descend = [&](const Step& step) {
        path.push_back(step);
        compare_nodes(node_at(from, {&step, 1}), node_at(to, {&step, 1}), path, found);
        path.pop_back();
    };
    for (std::size_t index = 0; index < to.children.size(); ++index) descend(step_to(to, index, by_name));
    for (std::size_t index = 0; index < from.children.size(); ++index) {
        if (const auto step = step_to(from, index, by_name); position_of(to, step) == to.children.size()) descend(step);
    }
}

}  // namespace

Path joined(Steps first, Steps then) {
    Path path(std::from_range, first);
    path.append_range(then);
    return path;
}

Path keys_of(std::string_view dotted_keys) {
    return {std::from_range, split(dotted_keys, '.')};
}

bool begins_with(Steps path, Steps start) {
    return path.size() >= start.size() && std::ranges::equal(path.first(start.size()), start);
}

std::string text_of(const Step& step) {
    if (const auto* index = std::get_if<std::size_t>(&step)) return std::to_string(*index);
    return std::holds_alternative<Item>(step) ? std::get<Item>(step).name : std::get<std::string>(step);
}

std::string dotted(Steps path) {
    return fmt::to_string(fmt::join(std::views::transform(path, text_of), "."));
}

Node plain_node(std::string text) {
    return {.kind = Node::Kind::scalar, .text = std::move(text)};
}

Node text_node(std::string text) {
    return {.kind = Node::Kind::scalar, .text = std::move(text), .quoted = true};
}

const Node& node_at(const Node& root, Steps path) {
    static const Node absent;
    const auto* node = &root;
    for (const auto& step : path) {
        const auto index = position_of(*node, step);
        if (index >= node->children.size()) return absent;
        node = &node->children[index];
    }
    return *node;
}

void put(Node& root, Steps path, Node value) {
    if (path.empty()) {
        value.key = std::move(root.key);
        root = std::move(value);
        return;
    }
    const auto* key = std::get_if<std::string>(&path.front());
    auto index = position_of(root, path.front());
    if (!value && index == root.children.size()) return;
    if (!value && path.size() == 1) {
        root.children.erase(root.children.begin() + static_cast<std::ptrdiff_t>(index));
        return;
    }
    if (const auto kind = key != nullptr ? Node::Kind::map : Node::Kind::sequence; root.kind != kind) {
        root = {.kind = kind, .key = root.key, .where = root.where};
        index = 0;
    }
    if (index == root.children.size()) {
        auto& child = root.children.emplace_back(Node{.key = key != nullptr ? *key : "", .where = root.where});
        if (const auto* item = std::get_if<Item>(&path.front())) put(child, Path{"name"}, text_node(item->name));
    }
    put(root.children[index], path.subspan(1), std::move(value));
}

Node nested(Steps path, Node value) {
    Node root;
    put(root, path, std::move(value));
    return root;
}

void visit_nodes(const Node& root, const std::function<void(const Path&, const Node&)>& visit) {
    Path path;
    visit_from(root, path, visit);
}

std::vector<Difference> differences(const Node& from, const Node& to, Path path) {
    std::vector<Difference> found;
    compare_nodes(from, to, path, found);
    return found;
}

bool holds(const Difference& difference, const Node& root) {
    return differences(node_at(root, difference.path), difference.to, difference.path).empty();
}

}  // namespace peakproof::patch
