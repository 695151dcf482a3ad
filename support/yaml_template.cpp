#include "support/yaml_template.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::yaml {
namespace {

// Braces are YAML's own, so these stand in for them while it is parsed.
constexpr std::string_view masked_open = "\u27ea";
constexpr std::string_view masked_close = "\u27eb";

enum class Directive { opens, alternative, closes, silent, prints };

Directive directive_of(std::string_view tag) {
    tag.remove_prefix(std::min(tag.size(), tag.find_first_not_of("{-~ \t")));
    const auto word = tag.substr(0, tag.find_first_of(" \t}~"));
    if (word.starts_with("/*") || word.starts_with('!') || tag.contains(":=")) {
        return word == "range" || word == "with" || word == "if" ? Directive::opens : Directive::silent;
    }
    if (word.starts_with('#') || word == "if" || word == "range" || word == "with") return Directive::opens;
    if (word.starts_with('/') || word == "end") return Directive::closes;
    return word == "else" ? Directive::alternative : Directive::prints;
}

std::string mask_placeholders(std::string_view line) {
    std::string masked;
    for (auto open = line.find("{{"); open != std::string_view::npos; open = line.find("{{")) {
        auto close = line.find("}}", open);
        if (close == std::string_view::npos) break;
        if (line.substr(open).starts_with("{{{") && line.substr(close).starts_with("}}}")) ++close;
        masked.append(line.substr(0, open)).append(masked_open);
        for (const char letter : line.substr(open, close - open)) {
            if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.')
                masked += letter;
        }
        masked += masked_close;
        line.remove_prefix(close + 2);
    }
    return masked.append(line);
}

/// The text as valid YAML, line for line, and what that left out.
struct Masked {
    std::string text;
    std::vector<int> block_of_line{0};  ///< The line that opened the innermost block around each line, or 0.
    std::vector<int> printing_lines;
};

Masked mask(std::string_view text) {
    Masked masked;
    std::vector<int> blocks;
    std::size_t skipping_from = 0;  // The depth of the `else` whose lines are being dropped.
    for (const auto& line : split(text, '\n')) {
        const auto number = static_cast<int>(masked.block_of_line.size());
        masked.block_of_line.push_back(blocks.empty() ? 0 : blocks.back());
        const auto content = trim(line);
        if (!content.starts_with("{{") || content.find("}}") + 3 < content.size()) {
            if (skipping_from == 0) masked.text += mask_placeholders(line);
        } else if (const auto directive = directive_of(content); directive == Directive::opens) {
            blocks.push_back(number);
        } else if (directive == Directive::closes && !blocks.empty()) {
            if (skipping_from == blocks.size()) skipping_from = 0;
            blocks.pop_back();
        } else if (directive != Directive::silent && skipping_from == 0) {
            masked.printing_lines.push_back(number);
            if (directive == Directive::alternative) skipping_from = blocks.size();
        }
        masked.text += '\n';
    }
    return masked;
}

// A block around the whole object decides only whether it exists.
void unmask(Node& node, const Masked& masked, int object_line) {
    for (auto* text : {&node.key, &node.text}) {
        boost::replace_all(*text, masked_open, "{{");
        boost::replace_all(*text, masked_close, "}}");
    }
    const auto line = std::min(static_cast<std::size_t>(node.where.line), masked.block_of_line.size() - 1);
    if (node.kind == Node::Kind::scalar && masked.block_of_line[line] > object_line) node.text = unfilled;
    for (auto& child : node.children) unmask(child, masked, object_line);
}

// Indentation says little in a template, so every collection that is open at the line may gain children.
// An empty key just above it is the exception: it takes them all.
bool mark_printed(std::vector<Node>& siblings, int line) {
    const auto after = std::ranges::partition_point(siblings, [&](const Node& node) { return node.where.line < line; });
    if (after == siblings.begin()) return false;
    Node& node = *std::prev(after);
    if (!node) {
        node.kind = Node::Kind::scalar;
        node.text = unfilled;
        return true;
    }
    if (node.kind == Node::Kind::scalar) return false;
    if (mark_printed(node.children, line)) return true;
    const std::string marker(unfilled);
    node.children.insert(
        std::ranges::partition_point(node.children, [&](const Node& child) { return child.where.line < line; }),
        {.kind = Node::Kind::scalar, .key = marker, .text = marker, .where = {node.where.file, line}});
    return false;
}

}  // namespace

std::vector<Node> parse_template(std::string_view text, const std::string& file_name) {
    try {
        return parse(text, file_name);
    } catch (const BadInput&) {
        if (!text.contains("{{")) throw;
    }
    const auto masked = mask(text);
    auto documents = parse(masked.text, file_name);
    for (auto& document : documents) unmask(document, masked, document.where.line);
    // From the bottom up, so that a marker never hides the node above it.
    for (const int line : masked.printing_lines | std::views::reverse) mark_printed(documents, line);
    return documents;
}

}  // namespace peakproof::yaml
