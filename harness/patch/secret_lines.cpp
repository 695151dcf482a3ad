#include "harness/patch/secret_lines.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/regex.hpp>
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

// "$ecr3t" is a password, though "$SECRET" is not.
bool could_be_secret(std::string_view value) {
    const bool has_variable_name = value.find_first_not_of("$_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string_view::npos;
    const auto telling =
        value.starts_with('$') && !value.starts_with("${") && !value.starts_with("$(") && !has_variable_name
            ? value.substr(1)
            : value;
    return !value.empty() && !is_plain_figure(value) && !manifest::is_placeholder(telling) &&
           value != throwaway_password;
}

bool names_secret(std::string_view name) {
    return looks_secret(name) && !manifest::Name(name).ends_with({"name", "ref", "existingsecret"}) &&
           !manifest::one_of(name, {"topologyKey", "matchLabelKeys", "mismatchLabelKeys"});
}

bool is_secret_flag(std::string_view word) {
    return word.starts_with('-') && word.find_first_of("= ") == std::string_view::npos && names_secret(word);
}

/// Its value is then on the script's next line.
bool leaves_secret_flag_open(std::string_view line) {
    if (!line.ends_with('\\')) return false;
    const auto words = trim(line.substr(0, line.size() - 1));
    return is_secret_flag(words.substr(words.rfind(' ') + 1));
}

bool holds_login(std::string_view line) {
    auto text = expand_text(line, [](const std::string&) { return ""; });
    // Go's MySQL driver takes an address with no scheme.
    if (const auto at = text.find("@tcp("); at != std::string::npos)
        text.insert(text.find_last_of(" \"'=", at) + 1, "://");
    boost::replace_all(text, fmt::format(":{}@", throwaway_password), ":@");
    return !text.contains(":@") && without_credentials(text) != text;
}

/// As a script or a mounted file has it: `token = X`, `"token": "X"`, `<token>X` or `--token X`.
bool assigns_secret(std::string_view line) {
    static const boost::regex assignment(
        R"re((?<![\w.-])([\w.-]++)(["']?\s*+[:=>]\s*+|\s++)["']?(?=([^\s"'<]{1,200})))re");
    return std::any_of(
        boost::cregex_iterator(line.begin(), line.end(), assignment), {}, [](const boost::cmatch& match) {
            const auto name = match.str(1);
            auto value = match.str(3);
            if (!manifest::is_placeholder(value)) value.erase(value.find_last_not_of(",;}]") + 1);
            const bool is_given =
                trim(match.str(2)).empty() ? is_secret_flag(name) && !value.starts_with('-') : names_secret(name);
            // Kubernetes calls a label, a taint and an entry of a Secret by `key`.
            return is_given && name != "key" && value.find_first_of("{[|>#") != 0 && could_be_secret(value);
        });
}

bool is_selector_or_reference(const Written& node) {
    return std::ranges::any_of(node.children, [](const Written& field) {
        return manifest::one_of(field.key, {"operator", "effect", "name", "path"});
    });
}

bool holds_secrets(const Written& node, const Written& child) {
    if (child.key == "secretGenerator" || child.key == "secrets") return true;
    if (manifest::one_of(child.key, {"data", "stringData"})) return written_text(node, Path{"kind"}) == "Secret";
    if (child.key == "value") return names_secret(written_text(node, Path{"name"})) || names_secret(node.key);
    if (child.key == "key" && is_selector_or_reference(node)) return false;
    // A block of that name, such as a subchart called `auth`, has ordinary settings too.
    const bool is_flat =
        child.form == Written::Form::sequence
            ? std::ranges::all_of(child.children, [](const Written& item) { return item.children.empty(); })
            : child.children.empty();
    return is_flat && names_secret(child.key);
}

void find_secret_values(const Written& node, bool is_secret, std::vector<const Written*>& values,
                        std::vector<const Written*>& texts) {
    if (is_secret && could_be_secret(node.text)) values.push_back(&node);
    if (trim(node.text).contains('\n') && !node.key.empty()) texts.push_back(&node);
    std::string_view previous;
    for (const auto& child : node.children) {
        const bool follows_flag = is_secret_flag(std::exchange(previous, child.text)) && !child.text.starts_with('-');
        find_secret_values(child, is_secret || follows_flag || holds_secrets(node, child), values, texts);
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
    std::vector<const Written*> mounted_files;
    for (const auto& document : documents) find_secret_values(document, false, values, mounted_files);
    std::set<std::string> lines;
    for (const auto* file : mounted_files) lines.merge(secret_lines_in(file->text, known));
    std::size_t end = 0;
    bool continues_secret = false;
    for (const auto line : lines_of(text)) {
        const auto begin = std::exchange(end, end + line.size());
        const auto overlaps = [&](const Written* value) { return value->begin < end && value->end > begin; };
        const std::string trimmed(trim(line));
        const bool is_secret = continues_secret || std::ranges::any_of(values, overlaps) || holds_login(line) ||
                               assigns_secret(line) || known.blank_out(trimmed) != trimmed;
        if (is_secret && !trimmed.empty()) lines.insert(trimmed);
        continues_secret = leaves_secret_flag_open(trimmed);
    }
    return lines;
}

}  // namespace peakproof::patch
