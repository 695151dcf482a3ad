#include "harness/reference/key_table.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace peakproof::reference {
namespace {

bool is_by_name(const json::value& setting) {
    return value_at(setting, "/additionalProperties").is_object();
}

/// What a setting holds, past its shorthands, its list and its map of names.
const json::value& innermost(const json::value& setting) {
    if (const auto& forms = array_at(setting, "/anyOf"); !forms.empty()) return innermost(forms.back());
    if (const auto& item = value_at(setting, "/items"); item.is_object()) return innermost(item);
    return *(is_by_name(setting) ? &innermost(value_at(setting, "/additionalProperties")) : &setting);
}

std::string topic_of(const json::value& setting, const std::map<std::string, json::value>& topics) {
    for (const auto& [name, keys] : topics) {
        if (keys.is_object() && keys == keys_of(setting)) return name;
    }
    return {};
}

}  // namespace

const json::value& keys_of(const json::value& setting) {
    return value_at(innermost(setting), "/properties");
}

const json::value& schema_at(const json::value& root, const std::string& path) {
    const auto* setting = &root;
    for (const auto& step : split(path, '.')) setting = &value_at(keys_of(*setting), "/" + step);
    if (setting->is_null()) throw std::logic_error("a scenario has no key " + path);
    return *setting;
}

std::vector<Key> key_table(const json::value& setting, const std::set<std::string>& omitted,
                           const std::map<std::string, json::value>& topics) {
    std::vector<Key> table;
    if (!keys_of(setting).is_object()) return table;
    for (const auto& member : keys_of(setting).get_object()) {
        const std::string name = member.key();
        if (omitted.contains(name)) continue;
        const auto& schema = member.value();
        Key key{.path = name,
                .help = text_at(schema, "/description"),
                .required = std::ranges::contains(array_at(innermost(setting), "/required"), json::value(name)),
                .topic = topic_of(schema, topics)};
        for (const auto& choice : array_at(innermost(schema), "/enum")) key.choices.emplace_back(choice.as_string());
        table.push_back(key);
        if (!key.topic.empty()) continue;
        for (auto& inner : key_table(schema, {}, topics)) {
            inner.path = name + (is_by_name(schema) ? ".NAME." : ".") + inner.path;
            table.push_back(std::move(inner));
        }
    }
    return table;
}

}  // namespace peakproof::reference
