#include "manifests/inline_values.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "manifests/checkout.hpp"
#include "manifests/field.hpp"
#include "manifests/names.hpp"
#include "support/secrets.hpp"
#include "support/yaml.hpp"

namespace peakproof::manifest {
namespace {

using Assignments = std::map<std::string, std::string>;

// --set makes a number of whole numbers alone, and a text of all else but true, false and null.
bool keeps_its_type(const yaml::Node& scalar) {
    const bool is_word = one_of(lower(scalar.text), {"true", "false", "null"});
    const bool is_whole = !scalar.text.empty() && scalar.text.find_first_not_of("-0123456789") == std::string::npos;
    return !scalar.text.starts_with('{') && !(scalar.quoted && (is_word || is_whole));
}

std::string as_set_key(std::string_view key) {
    std::string escaped;
    for (const char letter : key) {
        if (std::string_view(".,=[\\").contains(letter)) escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

bool may_be_secret(const std::string& name, const std::string& value) {
    const bool only_refers = Name(name).ends_with({"name", "ref", "existingsecret"});
    return holds_password(value) ||
           (Name(name).looks_secret() && !only_refers && !value.empty() && !is_plain_figure(value));
}

bool add_assignments(const yaml::Node& node, const std::string& key, Assignments& set) {
    using enum yaml::Node::Kind;
    if (node.kind == scalar || node.kind == null) {
        // By way of JSON, 0.5 has become 5E-1.
        const auto value = yaml::to_json(node);
        const auto text = value.is_double() ? yaml::from_json(value, {}).text : node.text;
        if (!key.empty()) set[key] = node ? text : "null";
        return keeps_its_type(node) && !may_be_secret(key, node.text);
    }
    // --set has no way to write an empty list.
    if (node.kind == sequence && node.children.empty()) return false;
    bool is_exact = !may_be_secret(node["name"].text, node["value"].text);
    for (const auto& [index, child] : std::views::enumerate(node.children)) {
        const auto inner = node.kind == sequence ? fmt::format("{}[{}]", key, index)
                                                 : key + (key.empty() ? "" : ".") + as_set_key(child.key);
        is_exact &= add_assignments(child, inner, set);
    }
    return is_exact;
}

}  // namespace

bool move_values_to_set(ChartSettings& settings, const fs::path& folder) {
    Assignments set;
    bool is_exact =
        std::ranges::none_of(settings.set, [](const auto& entry) { return may_be_secret(entry.first, entry.second); });
    const auto is_passing = [&](const std::string& file) { return is_beneath(file, folder); };
    for (const auto& file : settings.values | std::views::filter(is_passing)) {
        for (const auto& document : yaml::parse(read_file(file), file)) is_exact &= add_assignments(document, "", set);
    }
    std::erase_if(settings.values, is_passing);
    // A list in a file replaces an earlier file's, whereas --set changes single entries of it.
    const auto in_list = [](const auto& entry) { return entry.first.contains('['); };
    is_exact &= settings.values.empty() || std::ranges::none_of(set, in_list);
    settings.set.merge(set);
    return is_exact;
}

}  // namespace peakproof::manifest
