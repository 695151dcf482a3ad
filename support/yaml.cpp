#include "support/yaml.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <spanstream>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::yaml {
namespace {

struct Extent {
    std::size_t nodes = 0;  ///< Long text counts as several.
    std::size_t depth = 0;
};

Extent extent_of(const Node& node) {
    Extent extent{1 + (node.key.size() + node.text.size()) / 100, 1};
    for (const auto& child : node.children) {
        const auto inner = extent_of(child);
        extent = {extent.nodes + inner.nodes, std::max(extent.depth, inner.depth + 1)};
    }
    return extent;
}

class TreeBuilder : public YAML::EventHandler {
public:
    TreeBuilder(const std::string& file_name, std::size_t text_size, RepeatedKey repeated)
        : file_(std::make_shared<const std::string>(file_name)),
          copy_allowance_(100'000 + (text_size / 10)),
          repeated_(repeated) {}

    std::vector<Node> take_documents() { return std::move(documents_); }

    void OnDocumentStart(const YAML::Mark& mark) override {
        // At a token that can begin nothing, yaml-cpp would give empty documents for ever.
        if (std::exchange(document_start_, mark.pos) == mark.pos)
            refuse(at(mark), "not valid YAML: a stray comma or other sign; only '---' goes between documents");
        anchors_.clear();
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.where = at(mark)}, anchor); }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override {
        const bool quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
        add({.kind = Node::Kind::scalar, .text = text, .quoted = quoted, .where = at(mark)}, anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) refuse(at(mark), "an alias refers to the value that contains it");
        Node copy = charged_copy(found->second, at(mark));
        copy.where = at(mark);
        add(std::move(copy), YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        open(Node::Kind::sequence, mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        open(Node::Kind::map, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct OpenNode {
        Node node;
        YAML::anchor_t anchor;
        std::optional<Node> key;
    };

    Location at(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

    [[noreturn]] static void refuse(const Location& where, std::string_view cause) {
        throw BadInput(fmt::format("{}: {}", where.to_string(), cause));
    }

    void limit_depth(std::size_t added, const Location& where) const {
        if (open_.size() + added > deepest_nesting)
            refuse(where, fmt::format("nested deeper than the limit of {}", deepest_nesting));
    }

    Node charged_copy(const Node& node, const Location& where) {
        const auto extent = extent_of(node);
        if (extent.nodes > copy_allowance_) refuse(where, "aliases expand past the limit");
        limit_depth(extent.depth, where);
        copy_allowance_ -= extent.nodes;
        return node;
    }

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        limit_depth(1, at(mark));
        open_.push_back({{.kind = kind, .where = at(mark)}, anchor, {}});
    }

    void close() {
        OpenNode finished = std::move(open_.back());
        open_.pop_back();
        if (finished.node.kind == Node::Kind::map) {
            if (repeated_ == RepeatedKey::last_wins) drop_overridden(finished.node);
            settle_keys(finished.node);
        }
        add(std::move(finished.node), finished.anchor);
    }

    static void drop_overridden(Node& map) {
        std::map<std::string, int> left;
        for (const auto& child : map.children) ++left[child.key];
        std::erase_if(map.children, [&](const Node& child) { return child.key != "<<" && --left[child.key] > 0; });
    }

    // Refuses repeated keys, then merges "<<": the map's own keys win, then the earlier source.
    static void settle_keys(Node& map) {
        std::set<std::string> keys;
        std::vector<Node> sources;
        for (auto& child : map.children) {
            if (child.key != "<<") {
                if (!keys.insert(child.key).second)
                    refuse(child.where, fmt::format("the key '{}' is repeated", child.key));
            } else if (child.kind == Node::Kind::sequence) {
                sources.append_range(child.children);
            } else {
                sources.push_back(child);
            }
        }
        std::erase_if(map.children, [](const Node& child) { return child.key == "<<"; });
        for (auto& source : sources) {
            if (source.kind != Node::Kind::map) refuse(source.where, "'<<' merges only maps");
            for (auto& child : source.children) {
                if (keys.insert(child.key).second) map.children.push_back(std::move(child));
            }
        }
    }

    void add(Node node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) anchors_[anchor] = charged_copy(node, node.where);
        if (open_.empty()) {
            if (node) documents_.push_back(std::move(node));
            return;
        }
        auto& parent = open_.back();
        if (parent.node.kind == Node::Kind::map) {
            if (!parent.key) {
                if (node.kind != Node::Kind::scalar)
                    refuse(node.where, "a key must be text; is this an unfilled template?");
                parent.key = std::move(node);
                return;
            }
            node.key = std::move(parent.key->text);
            node.where = std::move(parent.key->where);
            parent.key.reset();
        }
        parent.node.children.push_back(std::move(node));
    }

    std::shared_ptr<const std::string> file_;
    std::size_t copy_allowance_;
    RepeatedKey repeated_;
    int document_start_ = -1;
    std::vector<OpenNode> open_;
    std::map<YAML::anchor_t, Node> anchors_;
    std::vector<Node> documents_;
};

std::string_view invisible_cause(std::string_view text) {
    if (text.contains("\n\t")) return "; the file indents with tabs, and YAML needs spaces";
    if (text.contains("\u00a0")) return "; the file holds non-breaking spaces";
    if (text.contains('\r') && !text.contains('\n')) return "; its lines end in a bare CR";
    return {};
}

// JSON writes a character past U+FFFF as two escapes, which yaml-cpp refuses.
std::string with_pairs_decoded(std::string_view json_text) {
    std::string text;
    for (auto slash = json_text.find('\\'); slash != std::string_view::npos; slash = json_text.find('\\')) {
        const auto rest = json_text.substr(slash, 12);
        const bool paired = rest.size() == 12 && (rest.starts_with("\\ud") || rest.starts_with("\\uD")) &&
                            std::string_view("89abAB").contains(rest[3]);
        boost::system::error_code unpaired;
        const auto decoded = paired ? json::parse(fmt::format("\"{}\"", rest), unpaired) : json::value();
        text += json_text.substr(0, slash);
        text += decoded.is_string() ? std::string_view(decoded.get_string()) : rest.substr(0, 2);
        json_text.remove_prefix(slash + (decoded.is_string() ? rest.size() : rest.substr(0, 2).size()));
    }
    return text.append(json_text);
}

// YAML 1.1, as Kubernetes reads it: "yes" is true and 0644 is octal.
json::value plain_scalar(std::string_view text) {
    static const std::set<std::string_view> lies{"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"};
    if (is_true(text)) return true;
    if (lies.contains(text)) return false;
    if (const auto integer = whole_text_as<std::int64_t>(text, text.starts_with('0') ? 8 : 10)) return *integer;
    if (const auto real = whole_text_as<double>(text); real && std::isfinite(*real)) return *real;
    return json::string(text);
}

}  // namespace

std::string Location::to_string() const {
    const std::string name = file ? *file : "input";
    return line > 0 ? fmt::format("{}:{}", name, line) : name;
}

const Node& Node::operator[](std::string_view child_key) const {
    static const Node absent;
    const auto found = std::ranges::find(children, child_key, &Node::key);
    return kind == Kind::map && found != children.end() ? *found : absent;
}

Node* Node::find(std::string_view child_key) {
    const auto found = std::ranges::find(children, child_key, &Node::key);
    return kind == Kind::map && found != children.end() ? &*found : nullptr;
}

std::vector<Node> parse(std::string_view text, const std::string& file_name, RepeatedKey repeated) {
    const auto decoded = trim(text).starts_with('{') ? with_pairs_decoded(text) : std::string(text);
    std::ispanstream stream{std::string_view(decoded)};
    TreeBuilder builder(file_name, text.size(), repeated);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) continue;
    } catch (const YAML::Exception& error) {
        throw BadInput(fmt::format("{}:{}: not valid YAML: {}{}", file_name, error.mark.line + 1, error.msg,
                                   invisible_cause(text)));
    }
    return builder.take_documents();
}

std::vector<Node> load(const fs::path& file) {
    return parse(read_file(file), file.string());
}

json::value to_json(const Node& node) {
    if (node.kind == Node::Kind::scalar) return node.quoted ? json::string(node.text) : plain_scalar(node.text);
    if (node.kind == Node::Kind::sequence) {
        json::array items;
        for (const auto& child : node.children) items.push_back(to_json(child));
        return items;
    }
    if (node.kind == Node::Kind::map) {
        json::object members;
        for (const auto& child : node.children) members[child.key] = to_json(child);
        return members;
    }
    return nullptr;
}

Node from_json(const json::value& value, const Location& where) {
    Node node{.where = where};
    if (const auto* members = value.if_object()) {
        node.kind = Node::Kind::map;
        for (const auto& member : *members)
            node.children.emplace_back(from_json(member.value(), where)).key = member.key();
    } else if (const auto* items = value.if_array()) {
        node.kind = Node::Kind::sequence;
        for (const auto& item : *items) node.children.push_back(from_json(item, where));
    } else if (!value.is_null()) {
        node.kind = Node::Kind::scalar;
        node.quoted = value.is_string();
        node.text = node.quoted ? std::string(value.get_string()) : json::serialize(value);
        if (value.is_double()) node.text = fmt::to_string(value.get_double());  // Not "5E-1".
    }
    return node;
}

}  // namespace peakproof::yaml
