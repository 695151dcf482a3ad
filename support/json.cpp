#include "support/json.hpp"

#include <cmath>

#include <fmt/format.h>

namespace peakproof {
namespace {

void append_pretty(std::string& out, const json::value& value, std::size_t depth) {
    const auto begin_item = [&] {
        if (out.back() != '{' && out.back() != '[') out += ',';
        out.append("\n").append(2 * (depth + 1), ' ');
    };
    if (const auto* members = value.if_object(); members != nullptr && !members->empty()) {
        out += '{';
        for (const auto& member : *members) {
            begin_item();
            out.append(json::serialize(member.key())).append(": ");
            append_pretty(out, member.value(), depth + 1);
        }
        out.append("\n").append(2 * depth, ' ').append("}");
    } else if (const auto* items = value.if_array(); items != nullptr && !items->empty()) {
        out += '[';
        for (const auto& item : *items) {
            begin_item();
            append_pretty(out, item, depth + 1);
        }
        out.append("\n").append(2 * depth, ' ').append("]");
    } else if (const auto* number = value.if_double()) {
        out += std::isfinite(*number) ? fmt::format("{}", *number) : "null";
    } else {
        out += json::serialize(value);
    }
}

}  // namespace

const json::value& value_at(const json::value& root, std::string_view pointer) {
    static const json::value absent;
    std::error_code ignored;
    const auto* found = root.find_pointer(pointer, ignored);
    return found != nullptr ? *found : absent;
}

const json::array& array_at(const json::value& root, std::string_view pointer) {
    static const json::array absent;
    const auto* found = value_at(root, pointer).if_array();
    return found != nullptr ? *found : absent;
}

std::string text_at(const json::value& root, std::string_view pointer) {
    const auto* found = value_at(root, pointer).if_string();
    return found != nullptr ? std::string(*found) : std::string();
}

std::optional<std::int64_t> integer_at(const json::value& root, std::string_view pointer) {
    const auto found = value_at(root, pointer).try_to_number<std::int64_t>();
    return found ? std::optional(*found) : std::nullopt;
}

std::map<std::string, std::string> texts_at(const json::value& root, std::string_view pointer) {
    std::map<std::string, std::string> texts;
    if (const auto* members = value_at(root, pointer).if_object()) {
        for (const auto& member : *members) texts.emplace(member.key(), text_at(member.value(), ""));
    }
    return texts;
}

std::string pretty(const json::value& value) {
    std::string out;
    append_pretty(out, value, 0);
    return out + '\n';
}

}  // namespace peakproof
