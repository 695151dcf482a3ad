#include "manifests/file_settings.hpp"

#include <algorithm>

#include "manifests/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_template.hpp"

namespace peakproof::manifest {
namespace {

// No real setting has a longer name. The cap keeps a file of deep sections and many keys from growing quadratically.
constexpr std::size_t longest_setting_path = 256;

std::string path_to(const std::string& section, std::string_view key) {
    auto path = section.empty() ? std::string(key) : section + "." + std::string(key);
    return path.erase(0, path.size() - std::min(path.size(), longest_setting_path));
}

std::string_view without_marks(std::string_view text, std::string_view marks) {
    const auto first = text.find_first_not_of(marks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(marks) + 1 - first);
}

// What is in quotes, or else what comes before a comment.
std::string_view bare_value(std::string_view text) {
    text = trim(text);
    if (text.starts_with('"') || text.starts_with('\'')) {
        const auto close = text.find(text.front(), 1);
        if (close != std::string_view::npos && !text.substr(close + 1).contains(text.front()))
            return text.substr(1, close - 1);
    }
    return without_marks(text.substr(0, std::min(text.find(" #"), text.find(" ;"))), " \t,;");
}

// An opening mark stands apart from what is before it, unlike the one in "conf.d/*".
std::string without_comments(std::string_view text, std::string_view opening, std::string_view closing) {
    std::string rest;
    std::size_t copied = 0;
    for (auto at = text.find(opening); at != std::string_view::npos;
         at = text.find(opening, std::max(copied, at + 1))) {
        if (at > 0 && !std::string_view(" \t\n;>").contains(text[at - 1])) continue;
        const auto end = text.find(closing, at + opening.size());
        if (end == std::string_view::npos) break;
        rest += text.substr(copied, at - copied);
        copied = end + closing.size();
    }
    return rest.append(text.substr(copied));
}

class FileFlattener {
public:
    explicit FileFlattener(const Variable& file) : file_(file) {}

    std::vector<Variable> take() && { return std::move(settings_); }

    void add(std::string name, std::string_view value) {
        if (value.empty()) return;
        settings_.push_back({.name = std::move(name),
                             .value = std::string(value),
                             .from = file_.from,
                             .where = file_.where,
                             .file_name = file_.name});
    }

    /// False if the text is no map or list in YAML or JSON.
    bool read_tree(std::string_view text) try {
        const auto documents = yaml::parse_template(text, file_.name);
        if (std::ranges::contains(documents, yaml::Node::Kind::scalar, &yaml::Node::kind)) return false;
        for (const auto& document : documents) add_node(document, "");
        return true;
    } catch (const BadInput&) {
        return false;
    }

    void read_lines(std::string_view text) {
        for (const auto& whole : pieces_as_written(text, "\r\n")) {
            const auto line = trim(whole);
            if (line.empty() || line.find_first_of("#;") == 0 || line.starts_with("//") || line.starts_with("--"))
                continue;
            const auto depth = whole.find_first_not_of(" \t");
            while (!blocks_.empty() && blocks_.back().first >= depth) blocks_.pop_back();
            if (line.starts_with('[') && line.ends_with(']')) {
                section_ = path_to("", without_marks(line, "[] \""));
            } else if (line.starts_with('<')) {
                read_element(line, depth);
            } else {
                read_assignment(line, depth);
            }
        }
    }

private:
    void add_node(const yaml::Node& node, const std::string& path) {
        if (node.kind == yaml::Node::Kind::scalar) return add(path, node.text);
        for (std::size_t index = 0; index < node.children.size(); ++index) {
            const auto& child = node.children[index];
            if (node.kind == yaml::Node::Kind::map) {
                add_node(child, path_to(path, child.key));
            } else {
                add_node(child, child.children.empty() ? path : path_to(path, std::to_string(index)));
            }
        }
    }

    std::string within_block(std::string_view key) const {
        return path_to(blocks_.empty() ? section_ : blocks_.back().second, key);
    }

    // <url>…</url>, or <property name="url" value="…"/>.
    void read_element(std::string_view line, std::size_t depth) {
        const auto attribute = [&](std::string_view start) {
            const auto at = line.find(start);
            if (at == std::string_view::npos) return std::string_view();
            const auto rest = line.substr(at + start.size());
            return rest.substr(0, rest.find('"'));
        };
        const auto tag = line.substr(1, line.find_first_of(" >") - 1);
        const auto name = attribute(" name=\"").empty() ? tag : attribute(" name=\"");
        if (const auto value = attribute(" value=\""); !value.empty()) return add(within_block(name), value);
        const auto content = line.substr(std::min(line.find('>'), line.size() - 1) + 1);
        if (!content.empty()) return add(within_block(name), trim(content.substr(0, content.find('<'))));
        if (line.contains("://")) add(within_block(name), line);
        if (!line.starts_with("</")) blocks_.emplace_back(depth, within_block(name));
    }

    // key = value, key: value, key value, 'key' => 'value' and define('key', 'value').
    void read_assignment(std::string_view line, std::size_t depth) {
        for (const std::string_view lead : {"export ", "define(", "- "}) {
            if (line.starts_with(lead)) line = trim(line.substr(lead.size()));
        }
        const auto end = std::min(line.find_first_of("=: \t,"), line.size());
        if (line.substr(end).starts_with("://")) return add(within_block(file_.name), line);
        const auto key = without_marks(line.substr(0, end), "\"'$");
        auto rest = trim(line.substr(end));
        if (rest.starts_with("=>")) rest.remove_prefix(1);
        if (rest.find_first_of("=:>,") == 0) rest.remove_prefix(1);
        const auto value = bare_value(rest);
        if (value.empty() || value.find_last_of("{[(") == value.size() - 1) {
            blocks_.emplace_back(depth, within_block(key));
        } else {
            add(within_block(key), value);
        }
    }

    const Variable& file_;
    std::vector<Variable> settings_;
    std::string section_;
    std::vector<std::pair<std::size_t, std::string>> blocks_;  ///< Each open block's indentation and path.
};

}  // namespace

std::vector<Variable> settings_in_file(const Variable& file) {
    const auto ending = file.name.contains('.') ? lower(file.name.substr(file.name.rfind('.') + 1)) : "";
    if (!file.value || file.value->contains('\0') || file.value->starts_with("-----BEGIN") ||
        one_of(ending, {"html", "htm", "md", "css", "svg", "pem", "crt", "key", "xsd", "sql"}))
        return {};
    std::string_view text = *file.value;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    // .NET and editors allow comments in JSON.
    while (trim(text).starts_with("//") && trim(text).contains('\n')) text = trim(text).substr(trim(text).find('\n'));
    FileFlattener flattener(file);
    const bool may_be_tree = trim(text).starts_with('{') || Name(file.name).has_word({"yaml", "yml", "json"}) ||
                             (ending.empty() && text.contains(":\n"));
    if (may_be_tree && flattener.read_tree(text)) return std::move(flattener).take();
    if (ending.empty() && trim(text).find_first_of("\r\n") == std::string_view::npos) {
        flattener.add(file.name, trim(text));  // A file such as /secrets/db-host is one setting.
    } else {
        const bool is_code = one_of(ending, {"php", "js", "cjs", "mjs", "ts", "json", "groovy", "hcl"});
        flattener.read_lines(is_code ? without_comments(text, "/*", "*/") : without_comments(text, "<!--", "-->"));
    }
    return std::move(flattener).take();
}

}  // namespace peakproof::manifest
