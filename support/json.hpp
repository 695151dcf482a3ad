#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <boost/pfr.hpp>

#include "support/units.hpp"

namespace peakproof {

namespace json = boost::json;

// Forgiving reads of other systems' JSON, by JSON Pointer: what is absent or of another type reads as empty.
const json::value& value_at(const json::value& root, std::string_view pointer);
const json::array& array_at(const json::value& root, std::string_view pointer);
std::string text_at(const json::value& root, std::string_view pointer);
std::optional<std::int64_t> integer_at(const json::value& root, std::string_view pointer);
std::map<std::string, std::string> texts_at(const json::value& root, std::string_view pointer);

/// Indented, with decimals in their shortest form and a final newline.
std::string pretty(const json::value& value);

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Mapping = requires { typename T::mapped_type; };
template <class T>
concept NamedEnum = boost::describe::has_describe_enumerators<T>::value;
template <class T>
concept JsonNative = std::is_arithmetic_v<T> || std::same_as<T, std::string> || std::same_as<T, json::value> ||
                     std::same_as<T, json::object> || std::same_as<T, json::array> || NamedEnum<T>;

template <NamedEnum T>
std::string_view name_of(T value) {
    return boost::describe::enum_to_string(value, "?");
}

/// Plain structs convert by field name, and so must not be in an unnamed namespace. Durations are microseconds.
/// A class joins in with `json::value to_json() const` and `static T from_json(const json::value&)`.
template <class T>
json::value to_json(const T& value) {
    if constexpr (JsonNative<T>) {
        return json::value_from(value);
    } else if constexpr (std::same_as<T, Duration>) {
        return value.count();
    } else if constexpr (requires { value.to_json(); }) {
        return value.to_json();
    } else if constexpr (Optional<T>) {
        return value ? to_json(*value) : json::value();
    } else if constexpr (Mapping<T>) {
        json::object members;
        for (const auto& [key, member] : value) members[key] = to_json(member);
        return members;
    } else if constexpr (std::ranges::range<T>) {
        json::array items;
        for (const auto& item : value) items.push_back(to_json(item));
        return items;
    } else {
        json::object members;
        boost::pfr::for_each_field_with_name(
            value, [&](std::string_view name, const auto& field) { members[name] = to_json(field); });
        return members;
    }
}

/// A field that the JSON lacks keeps its default, so a stored format can gain fields.
template <class T>
T from_json(const json::value& source) {
    if constexpr (std::same_as<T, json::value>) {
        return source;
    } else if constexpr (JsonNative<T>) {
        return json::value_to<T>(source);
    } else if constexpr (std::same_as<T, Duration>) {
        return Duration(source.to_number<std::int64_t>());
    } else if constexpr (requires { T::from_json(source); }) {
        return T::from_json(source);
    } else if constexpr (Optional<T>) {
        return source.is_null() ? T() : T(from_json<typename T::value_type>(source));
    } else {
        T result{};
        if constexpr (Mapping<T>) {
            for (const auto& member : source.as_object()) {
                result.emplace(member.key(), from_json<typename T::mapped_type>(member.value()));
            }
        } else if constexpr (std::ranges::range<T>) {
            for (const auto& item : source.as_array())
                result.insert(result.end(), from_json<typename T::value_type>(item));
        } else {
            const auto& members = source.as_object();
            boost::pfr::for_each_field_with_name(result, [&]<class Field>(std::string_view name, Field& field) {
                if (const auto* member = members.if_contains(name)) field = from_json<Field>(*member);
            });
        }
        return result;
    }
}

inline json::value text_or_null(const std::string& text) {
    return text.empty() ? json::value() : json::value(text);
}

}  // namespace peakproof
