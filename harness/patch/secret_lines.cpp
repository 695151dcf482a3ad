#include "harness/patch/secret_lines.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "harness/patch/line_diff.hpp"
#include "harness/patch/written.hpp"
#include "manifests/field.hpp"
#include "manifests/names.hpp"
#include "model/scenario/placeholders.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

bool could_be_secret(std::string_view value) {
    return !value.empty() && !is_plain_figure(value) && !manifest::is_placeholder(value) && value != throwaway_password;
}

bool names_secret(std::string_view name) {
    return looks_secret(name) && !manifest::Name(name).ends_with({"name", "ref", "existingsecret"});
}

bool holds_login(std::string_view line) {
    auto text = expand_text(line, [](const std::string&) { return ""; });
    boost::replace_all(text, fmt::format(":{}@", throwaway_password), ":@");
    return !text.contains(":@") && without_credentials(text) != text;
}

// As a mounted file or a .env file has it.
bool assigns_secret(std::string_view line) {
    const auto sign = line.find_first_of("=:");
    if (sign == std::string_view::npos) return false;
    const auto value = trim(line.substr(sign + 1));
    return names_secret(line.substr(0, sign)) && could_be_secret(value) && value.find_first_of("{[|>#") != 0 &&
           value != "\"\"";
}

void find_secret_values(const Written& node, bool is_secret, std::vector<const Written*>& found) {
    if (is_secret && could_be_secret(node.text)) found.push_back(&node);
    const bool is_store = written_text(node, Path{"kind"}) == "Secret";
    for (const auto& child : node.children) {
        const bool is_named_so =
            child.children.empty() && names_secret(child.key == "value" ? written_text(node, Path{"name"}) : child.key);
        const bool holds_secrets = child.key == "secretGenerator" || child.key == "secrets" ||
                                   (is_store && manifest::one_of(child.key, {"data", "stringData"}));
        find_secret_values(child, is_secret || is_named_so || holds_secrets, found);
    }
}

}  // namespace

std::set<std::string> secret_lines_in(const std::string& text, const Secrets& known) {
    std::vector<Written> documents;
    try {
        documents = written_documents(text);
    } catch (const BadInput&) {
        documents.clear();  // Such as a .properties file, which only its lines tell about.
    }
    std::vector<const Written*> values;
    for (const auto& document : documents) find_secret_values(document, false, values);
    std::set<std::string> lines;
    std::size_t end = 0;
    for (const auto line : lines_of(text)) {
        const auto begin = std::exchange(end, end + line.size());
        const auto overlaps = [&](const Written* value) { return value->begin < end && value->end > begin; };
        const std::string trimmed(trim(line));
        if (!trimmed.empty() && (std::ranges::any_of(values, overlaps) || holds_login(line) || assigns_secret(line) ||
                                 known.blank_out(trimmed) != trimmed))
            lines.insert(trimmed);
    }
    return lines;
}

}  // namespace peakproof::patch
