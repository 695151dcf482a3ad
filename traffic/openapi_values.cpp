#include "traffic/openapi_values.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "model/load/words.hpp"
#include "support/numbers.hpp"
#include "support/yaml_truth.hpp"
#include "traffic/drafter.hpp"
#include "traffic/shapes.hpp"
#include "traffic/texts.hpp"

namespace peakproof::traffic {
namespace {

using yaml::Node;

constexpr int deepest_body = 12;
constexpr int most_values = 2000;
constexpr double largest_figure = 1e15;
// The first pages and ids are those that a new deployment has.
constexpr double span_of_numbers = 9;

std::optional<double> figure_in(const Node& node) {
    const auto number = whole_text_as<double>(node.text);
    return number && std::abs(*number) <= largest_figure ? number : std::nullopt;
}

/// An example of one is never the password of the deployment under test.
bool is_password(std::string_view name) {
    return any_word_listed(name, "password passwd secret") && names_secret(name);
}

Undraftable needs_example(std::string_view name) {
    return {"no value can be made up for them (give it an example)", std::string(name)};
}

}  // namespace

const Node& ApiValues::example_of(const Node& holder) {
    if (holder["example"]) return holder["example"];
    for (const auto& named : holder["examples"].children) {
        if (const auto& value = document_.resolved(named)["value"]) return value;
    }
    const auto& listed = document_.keyword(holder["schema"], "examples");
    if (listed.kind == Node::Kind::sequence && !listed.children.empty()) return listed.children[0];
    return document_.keyword(holder["schema"], "example");
}

const Node& ApiValues::given_by(const Node& schema) {
    for (const auto* key : {"const", "example", "examples", "default", "enum"}) {
        const auto& value = document_.keyword(schema, key);
        if (value && !is_listed(key, "examples enum")) return value;
        const auto first =
            std::ranges::find_if(value.children, [](const Node& item) { return static_cast<bool>(item); });
        if (value.kind == Node::Kind::sequence && first != value.children.end()) return *first;
    }
    return schema["const"];
}

const Node& ApiValues::given_for(const Node& holder) {
    const auto& example = example_of(holder);
    return example ? example : given_by(holder["schema"]);
}

std::string ApiValues::made_up_number(const Node& schema, std::string_view name) {
    const auto bound = [&](const char* key, const char* exclusive, double inwards) -> std::optional<double> {
        const auto& strict = document_.keyword(schema, exclusive);
        if (const auto figure = figure_in(strict)) return *figure + inwards;
        return figure_in(document_.keyword(schema, key)).transform([&](double figure) {
            return figure + (yaml::is_true(strict.text) ? inwards : 0);
        });
    };
    constexpr double just_inside = 1e-6;
    const double least = bound("minimum", "exclusiveMinimum", just_inside).value_or(-largest_figure);
    const double most = bound("maximum", "exclusiveMaximum", -just_inside).value_or(largest_figure);
    if (const auto step = figure_in(document_.keyword(schema, "multipleOf")); step > just_inside)
        return fmt::format("{:.12g}", std::ceil(std::min(std::max(least, *step), most) / *step) * *step);
    const double lowest = std::min(std::max(std::ceil(least), 1.0), std::floor(most));
    if (lowest < least) return fmt::format("{:.6g}", (least + most) / 2);
    const double highest = names_id(name) ? lowest : std::min(lowest + span_of_numbers, std::floor(most));
    return lowest == highest || lowest < 0 ? fmt::format("{:.0f}", lowest)
                                           : fmt::format("{{{{random {:.0f} {:.0f}}}}}", lowest, highest);
}

std::string ApiValues::made_up_text(const Node& schema, std::string_view name) {
    static const std::map<std::string_view, std::string_view> by_format{{"uuid", "{{uuid}}"},
                                                                        {"email", made_up_email},
                                                                        {"date", "2030-01-31"},
                                                                        {"date-time", "2030-01-31T09:00:00Z"},
                                                                        {"time", "09:00:00Z"},
                                                                        {"uri", "https://example.com/"},
                                                                        {"url", "https://example.com/"},
                                                                        {"hostname", "example.com"},
                                                                        {"ipv4", "192.0.2.1"},
                                                                        {"ipv6", "2001:db8::1"},
                                                                        {"byte", "dGVzdA=="},
                                                                        {"duration", "PT1M"}};
    constexpr double longest_text = 1000;
    constexpr double numbered_length = 14;  // "test" and up to ten digits.
    const auto format = by_format.find(document_.keyword(schema, "format").text);
    if (format != by_format.end()) return std::string(format->second);
    if (document_.keyword(schema, "pattern")) throw needs_example(name);
    const double least = std::clamp(figure_in(document_.keyword(schema, "minLength")).value_or(0), 0.0, longest_text);
    const double most =
        std::clamp(figure_in(document_.keyword(schema, "maxLength")).value_or(longest_text), least, longest_text);
    if (any_word_listed(name, "email")) return std::string(made_up_email);
    std::string text = "test";
    text.resize(static_cast<std::size_t>(std::clamp(4.0, least, most)), 'x');
    // Numbered, since names must often be unique.
    return most >= least + numbered_length && any_word_listed(name, "name username title slug") ? text + "{{n}}" : text;
}

std::string ApiValues::made_up(const Node& schema, std::string_view name) {
    const auto type = document_.type_of(schema);
    if (type == "integer" || type == "number") return made_up_number(schema, name);
    if (type == "object" || type == "array" || document_.keyword(schema, "format").text == "binary")
        throw needs_example(name);
    return type == "boolean" ? "true" : made_up_text(schema, name);
}

std::vector<std::string> ApiValues::texts(const Node& given, const Node& schema, std::string_view name, bool in_url) {
    if (is_password(name)) return {(in_url ? Drafter::in_url : Drafter::in_text)(Drafter::variable_for(name))};
    const auto written = [&](const Node& value) {
        if (value.kind != Node::Kind::scalar)
            throw Undraftable{"they take an object as a parameter", std::string(name)};
        return in_url ? as_url_value(value.text) : as_text(value.text);
    };
    if (given.kind == Node::Kind::sequence)
        return std::ranges::to<std::vector>(given.children | std::views::transform(written));
    if (given) return {written(given)};
    if (document_.type_of(schema) != "array") return {made_up(schema, name)};
    const auto& item = document_.keyword(schema, "items");
    return {given_by(item) ? written(given_by(item)) : made_up(item, name)};
}

std::vector<std::string> ApiValues::parameter(const Node& parameter, bool in_url) {
    if (parameter["content"]) throw Undraftable{"they take an object as a parameter", parameter["name"].text};
    return texts(given_for(parameter), parameter["schema"], parameter["name"].text, in_url);
}

/// The required ones. Where a body requires none, its plain members: an empty one would do no work.
std::vector<const Node*> ApiValues::members_to_send(const Node& schema, int depth) {
    std::vector<std::string> required;
    for (const auto* part : document_.parts_of(schema))
        required.append_range((*part)["required"].children | std::views::transform(&Node::text));
    auto members = document_.properties_of(schema);
    std::erase_if(members, [&](const Node* member) {
        if (yaml::is_true(document_.keyword(*member, "readOnly").text)) return true;
        if (!required.empty() || depth > 0) return !std::ranges::contains(required, member->key);
        return names_id(member->key) || (!given_by(*member) && (is_listed(document_.type_of(*member), "object array") ||
                                                                document_.keyword(*member, "pattern")));
    });
    return members;
}

std::string ApiValues::example_json(const Node& example, const Node& schema, std::string_view name) {
    if (--values_left_ < 0) throw Undraftable{"their bodies are too large or have no end", ""};
    std::vector<std::string> parts;
    if (example.kind == Node::Kind::map) {
        const auto properties = document_.properties_of(schema);
        for (const auto& member : example.children) {
            const auto described = std::ranges::find(properties, member.key, &Node::key);
            parts.push_back(as_json_string(member.key) + ':' +
                            example_json(member, described != properties.end() ? **described : Node(), member.key));
        }
        return fmt::format("{{{}}}", fmt::join(parts, ","));
    }
    if (example.kind == Node::Kind::sequence) {
        for (const auto& item : example.children)
            parts.push_back(example_json(item, document_.keyword(schema, "items"), name));
        return fmt::format("[{}]", fmt::join(parts, ","));
    }
    if (!example) return "null";
    // By JSON's rules, so that NO stays Norway and 007 keeps its zeros.
    std::error_code error;
    const auto plain = json::parse(example.text, error);
    const auto type = document_.type_of(schema);
    const bool may_be_bare = example.quoted ? is_listed(type, "integer number boolean") : type != "string";
    if (!error && may_be_bare && (plain.is_number() || plain.is_bool())) return example.text;
    return is_password(name) ? '"' + Drafter::in_text(Drafter::variable_for(name)) + '"' : as_json_string(example.text);
}

std::string ApiValues::schema_json(const Node& schema, std::string_view name, int depth) {
    if (const auto& given = given_by(schema)) return example_json(given, schema, name);
    if (--values_left_ < 0 || depth > deepest_body) throw Undraftable{"their bodies are too large or have no end", ""};
    const auto type = document_.type_of(schema);
    std::vector<std::string> parts;
    if (type == "object" || (type.empty() && depth == 0)) {
        for (const auto* member : members_to_send(schema, depth))
            parts.push_back(as_json_string(member->key) + ':' + schema_json(*member, member->key, depth + 1));
        return fmt::format("{{{}}}", fmt::join(parts, ","));
    }
    if (type == "array") {
        // Deep down, a list is empty if it may be, which ends a tree.
        const double count =
            std::max(figure_in(document_.keyword(schema, "minItems")).value_or(0), depth < 3 ? 1.0 : 0.0);
        while (static_cast<double>(parts.size()) < count)
            parts.push_back(schema_json(document_.keyword(schema, "items"), name, depth + 1));
        return fmt::format("[{}]", fmt::join(parts, ","));
    }
    if (is_listed(type, "integer number boolean")) return made_up(schema, name);
    return '"' + (is_password(name) ? Drafter::in_text(Drafter::variable_for(name)) : made_up(schema, name)) + '"';
}

std::string ApiValues::json_body(const Node& media) {
    values_left_ = most_values;
    const auto& example = example_of(media);
    // Many documents give the example as a string of JSON.
    const bool spelled = document_.type_of(media["schema"]) != "string" &&
                         (example.text.starts_with('{') || example.text.starts_with('['));
    if (spelled) return as_text(example.text);
    return example ? example_json(example, media["schema"], "") : schema_json(media["schema"], "", 0);
}

std::string ApiValues::form_body(const Node& media) {
    std::vector<std::string> pairs;
    const auto add = [&](const std::string& name, const Node& given, const Node& schema) {
        for (const auto& text : texts(given, schema, name, true)) pairs.push_back(as_url_value(name) + '=' + text);
    };
    for (const auto& member : example_of(media).children) add(member.key, member, Node());
    if (pairs.empty()) {
        for (const auto* member : members_to_send(media["schema"], 0)) add(member->key, given_by(*member), *member);
    }
    return fmt::to_string(fmt::join(pairs, "&"));
}

}  // namespace peakproof::traffic
