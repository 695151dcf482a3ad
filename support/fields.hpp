#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"
#include "support/units.hpp"
#include "support/yaml.hpp"

namespace peakproof {

/// What reading a document found wrong, and the names in it that someone must still look up.
struct Findings {
    struct Problem {
        yaml::Location where;
        std::string message;
    };
    struct Reference {
        std::string kind;
        std::string name;
        yaml::Location where;
    };

    std::vector<Problem> problems;
    std::vector<Reference> references;
    /// The scalars that are not free text: for a name, what it refers to; empty for a figure, a flag or a choice.
    std::map<const yaml::Node*, std::string> typed;

    void add(const yaml::Location& where, std::string message) { problems.push_back({where, std::move(message)}); }
    /// Throws one BadInput that lists every problem, in file order.
    void throw_if_any() const;
};

/// A settings struct lists its keys once, in `void describe(Fields&)`. That one list reads the YAML,
/// refuses unknown keys, and yields the JSON Schema and the help text.
///
/// A key's type is a string, bool, int64_t, double, Duration, Rate, Share, described enum, struct with
/// describe(), or an optional, vector or string-keyed map of those. A struct whose `shorthand()` gives one of its
/// texts may also be written as that text alone.
class Fields {
public:
    /// Reads `node` as a map, and reports any key that `describe` did not name.
    static void read(const yaml::Node& node, Findings& findings, const std::function<void(Fields&)>& describe);
    static json::object schema(const std::function<void(Fields&)>& describe);

    /// `refers_to` names a kind of thing, such as "database", whose existence is checked once all is read.
    template <class T>
    void required(std::string_view key, T& target, std::string_view help, std::string_view refers_to = {}) {
        bind(key, target, help, refers_to, true);
    }
    template <class T>
    void optional(std::string_view key, T& target, std::string_view help, std::string_view refers_to = {}) {
        bind(key, target, help, refers_to, false);
    }

    /// An optional key with a reader and a schema of its own.
    void custom(std::string_view key, std::string_view help,
                const std::function<void(const yaml::Node&, Findings&)>& reader,
                const std::function<json::object()>& make_schema);

    /// A rule across keys, reported at `key`. Held back while a key of this map is unreadable.
    void demand(bool holds, std::string_view key, std::string_view message);
    bool given(std::string_view key) const;

    template <class T>
    static void read_value(const yaml::Node& node, Findings& findings, T& target);
    template <class T>
    static json::object schema_of();

private:
    template <class T>
    void bind(std::string_view key, T& target, std::string_view help, std::string_view refers_to, bool needed) {
        if (node_ == nullptr) {
            publish(key, schema_of<T>(), help, needed);
        } else if (const auto* value = take(key, help, refers_to, needed)) {
            read_value(*value, *findings_, target);
        }
    }

    const yaml::Node* take(std::string_view key, std::string_view help, std::string_view refers_to, bool needed);
    void publish(std::string_view key, json::object key_schema, std::string_view help, bool needed);

    static bool expect(const yaml::Node& node, Findings& findings, yaml::Node::Kind kind);
    static std::optional<std::size_t> choose(const yaml::Node& node, Findings& findings,
                                             const std::vector<std::string>& choices);
    template <class T>
    static void read_scalar(const yaml::Node& node, Findings& findings, T& target);
    template <class T>
    static json::object scalar_schema();

    template <NamedEnum T>
    static std::vector<std::string> names_in() {
        std::vector<std::string> names;
        boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>(
            [&](auto entry) { names.emplace_back(entry.name); });
        return names;
    }

    const yaml::Node* node_ = nullptr;  ///< Null while making a schema.
    Findings* findings_ = nullptr;
    std::size_t earlier_problems_ = 0;
    std::size_t broken_rules_ = 0;
    std::vector<std::string> known_;
    json::object properties_;
    json::array needed_;
};

template <class T>
concept Described = requires(T settings, Fields& fields) { settings.describe(fields); };

template <class T>
void Fields::read_value(const yaml::Node& node, Findings& findings, T& target) {
    if constexpr (requires { target.shorthand(); }) {
        if (node.kind != yaml::Node::Kind::map) return read_value(node, findings, target.shorthand());
    }
    if constexpr (Described<T>) {
        read(node, findings, [&](Fields& fields) { target.describe(fields); });
    } else if constexpr (Optional<T>) {
        read_value(node, findings, target.emplace());
    } else if constexpr (NamedEnum<T>) {
        if (const auto index = choose(node, findings, names_in<T>())) target = static_cast<T>(*index);
    } else if constexpr (Mapping<T>) {
        if (!expect(node, findings, yaml::Node::Kind::map)) return;
        for (const auto& child : node.children) read_value(child, findings, target[child.key]);
    } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
        target.clear();
        // One item may stand for a list of one.
        if (node.kind != yaml::Node::Kind::sequence) return read_value(node, findings, target.emplace_back());
        for (const auto& child : node.children) read_value(child, findings, target.emplace_back());
    } else {
        read_scalar(node, findings, target);
    }
}

template <class T>
json::object Fields::schema_of() {
    if constexpr (Described<T>) {
        auto whole = schema([](Fields& fields) { T().describe(fields); });
        if constexpr (requires { T().shorthand(); }) return {{"anyOf", json::array{schema_of<std::string>(), whole}}};
        return whole;
    } else if constexpr (Optional<T>) {
        return schema_of<typename T::value_type>();
    } else if constexpr (NamedEnum<T>) {
        return {{"enum", to_json(names_in<T>())}};
    } else if constexpr (Mapping<T>) {
        return {{"type", "object"}, {"additionalProperties", schema_of<typename T::mapped_type>()}};
    } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
        const auto item = schema_of<typename T::value_type>();
        return {{"anyOf", json::array{json::object{{"type", "array"}, {"items", item}}, item}}};
    } else {
        return scalar_schema<T>();
    }
}

}  // namespace peakproof
