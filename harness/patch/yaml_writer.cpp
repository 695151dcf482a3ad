#include "harness/patch/yaml_writer.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "harness/patch/tree.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

bool can_stand_bare(std::string_view text, bool in_flow) {
    const std::string_view signs = in_flow ? "-_./%=+$" : "-_./%=+:@?&$()";
    const auto is_harmless = [&](unsigned char letter) {
        return std::isalnum(letter) != 0 || signs.contains(static_cast<char>(letter));
    };
    return !text.empty() && std::ranges::all_of(text, is_harmless) && !text.ends_with(':') &&
           !std::string_view("%=:@?&.").contains(text.front()) && text.find_first_not_of('-') != std::string::npos &&
           !text.starts_with("---");
}

// Some reader of YAML takes each of these for a number, a date, a truth or a null.
bool reads_as_text(const std::string& text) {
    return yaml::to_json(plain_node(text)).is_string() && !boost::iequals(text, "null") && !boost::iequals(text, "y") &&
           !boost::iequals(text, "n") && !text.starts_with("0x") && !text.starts_with("0o") &&
           text.find_first_not_of("0123456789_:+-.") != std::string::npos;
}

std::string scalar_text(const Node& value, const Manner& manner, bool in_flow, char quote) {
    const auto& text = value.text;
    if (!value.quoted && (text == "null" || !yaml::to_json(value).is_string())) return text;
    if (quote == '\'' && printable(text) == text) return "'" + boost::replace_all_copy(text, "'", "''") + "'";
    const bool is_bare = quote == '\0' && !manner.is_json && can_stand_bare(text, in_flow) && reads_as_text(text);
    return is_bare ? text : json::serialize(json::string(text));
}

std::string key_text(const Node& parent, const Node& child, const Manner& manner) {
    return parent.kind == Node::Kind::map ? scalar_text(text_node(child.key), manner, true, '\0') + ": " : "";
}

std::string bracketed(const Node& collection, const std::string& inside) {
    return collection.kind == Node::Kind::map ? "{" + inside + "}" : "[" + inside + "]";
}

bool suits_literal_block(const std::string& text) {
    const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; };
    return text.ends_with('\n') && !text.ends_with("\n\n") && text.find_first_of(" \t\n") != 0 &&
           std::ranges::none_of(text, is_control);
}

}  // namespace

std::string inline_text(const Node& value, const Manner& manner, bool in_flow, char quote) {
    if (!value) return "null";
    if (value.kind == Node::Kind::scalar) return scalar_text(value, manner, in_flow, quote);
    std::vector<std::string> entries;
    entries.reserve(value.children.size());
    for (const auto& child : value.children)
        entries.push_back(key_text(value, child, manner) + inline_text(child, manner, true));
    return bracketed(value, fmt::to_string(fmt::join(entries, ", ")));
}

std::string json_text(const Node& value, const Manner& manner, const std::string& margin) {
    if (value.children.empty()) return inline_text(value, manner, true);
    const auto inner = margin + manner.indent;
    std::vector<std::string> entries;
    entries.reserve(value.children.size());
    for (const auto& child : value.children)
        entries.push_back(manner.line_end + inner + key_text(value, child, manner) + json_text(child, manner, inner));
    return bracketed(value, fmt::format("{}{}{}", fmt::join(entries, ","), manner.line_end, margin));
}

std::string block_text(const Node& value, const Manner& manner, const std::string& margin) {
    if (value.children.empty()) return inline_text(value, manner, false);
    std::vector<std::string> entries;
    entries.reserve(value.children.size());
    for (const auto& child : value.children) {
        entries.push_back(value.kind == Node::Kind::map ? std::string(trim(key_text(value, child, manner))) +
                                                              text_after_key(child, manner, margin)
                                                        : "- " + block_text(child, manner, margin + "  "));
    }
    return fmt::to_string(fmt::join(entries, manner.line_end + margin));
}

std::string text_after_key(const Node& value, const Manner& manner, const std::string& margin) {
    if (!manner.ends_open && suits_literal_block(value.text))
        return " |" + literal_lines(value.text, manner, margin + manner.indent);
    if (value.children.empty()) return " " + inline_text(value, manner, false);
    const auto inner = value.kind == Node::Kind::map || manner.indents_lists ? margin + manner.indent : margin;
    return manner.line_end + inner + block_text(value, manner, inner);
}

std::string literal_lines(std::string_view text, const Manner& manner, const std::string& margin) {
    std::string lines;
    for (const auto line : std::views::split(text.substr(0, text.find_last_not_of('\n') + 1), '\n'))
        lines.append(manner.line_end).append(line.empty() ? "" : margin).append_range(line);
    return lines;
}

}  // namespace peakproof::patch
