#pragma once

#include <functional>
#include <limits>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "support/yaml.hpp"

/// Paths into a document, and what differs between two documents.
namespace peakproof::patch {

/// The item of a list that has this `name`.
struct Item {
    std::string name;

    auto operator<=>(const Item&) const = default;
};

/// A map's key, a named item, or an index. An index past a list's end stands for a new last item.
using Step = std::variant<std::string, Item, std::size_t>;
using Path = std::vector<Step>;
using Steps = std::span<const Step>;

inline constexpr std::size_t list_end = std::numeric_limits<std::size_t>::max();

Path joined(Steps first, Steps then);
Path keys_of(std::string_view dotted_keys);
bool begins_with(Steps path, Steps start);
std::string text_of(const Step& step);
std::string dotted(Steps path);

/// It reads as YAML reads the bare text: "5" is a number.
yaml::Node plain_node(std::string text);
yaml::Node text_node(std::string text);

/// A null node where there is nothing.
const yaml::Node& node_at(const yaml::Node& root, Steps path);
/// Makes what is missing on the way. A null value takes the field away.
void put(yaml::Node& root, Steps path, yaml::Node value);
/// A document that holds only this.
yaml::Node nested(Steps path, yaml::Node value);

/// Parents come before their children.
void visit_nodes(const yaml::Node& root, const std::function<void(const Path&, const yaml::Node&)>& visit);

struct Difference {
    Path path;
    yaml::Node from, to;
};

/// The smallest edits that lead from one to the other. What is empty counts as absent, and order counts only in a list
/// whose items have no names.
std::vector<Difference> differences(const yaml::Node& from, const yaml::Node& to, Path path = {});
bool holds(const Difference& difference, const yaml::Node& root);

}  // namespace peakproof::patch
