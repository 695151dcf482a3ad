// yaml-cpp gives a text's structure, and where each value begins. The ends are found here.

#include "harness/patch/written.hpp"

#include <algorithm>
#include <spanstream>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using Form = Written::Form;

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view ends_of_name = " \t\r\n,[]{}";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

class ExtentFinder : public YAML::EventHandler {
public:
    explicit ExtentFinder(std::string_view text)
        : text_(text), offset_(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

    std::vector<Written> documents;

    void OnDocumentStart(const YAML::Mark& mark) override {
        // At a token that can begin nothing, yaml-cpp would give empty documents for ever.
        if (std::exchange(document_start_, mark.pos) == mark.pos) throw BadInput("it has a stray sign");
    }
    void OnDocumentEnd() override {}

    // Its mark may be that of whatever comes next.
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        auto node = start(Form::null, mark, anchor);
        node.begin = node.end =
            anchor == YAML::NullAnchor ? node.after_sign : end_of_name(past_blanks(node.after_sign));
        const auto next = past_blanks(node.end);
        const auto word = text_.substr(next, end_of_name(next) - next);
        if (word == "~" || word == "null" || word == "Null" || word == "NULL")
            std::tie(node.begin, node.end) = std::pair(next, next + word.size());
        add(std::move(node));
    }

    void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
        auto node = start(Form::scalar, mark, anchor);
        node.text = text;
        node.end = end_of_scalar(node.begin, text);
        add(std::move(node));
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        auto node = start(Form::alias, mark, anchor);
        node.end = end_of_name(node.begin);
        add(std::move(node));
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(start(Form::sequence, mark, anchor), style, '[');
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(start(Form::map, mark, anchor), style, '{');
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Written node;
        std::optional<Written> key;
    };

    char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
    std::size_t within(std::size_t position) const { return std::min(position, text_.size()); }
    std::size_t end_of_name(std::size_t from) const { return within(text_.find_first_of(ends_of_name, from)); }

    std::size_t past_blanks(std::size_t from) const {
        for (;;) {
            from = within(text_.find_first_not_of(blanks, from));
            if (at(from) != '#') return from;
            from = text_.find('\n', from);
        }
    }

    std::size_t end_of_scalar(std::size_t from, std::string_view value) const {
        const char first = at(from);
        if (first == '"' || first == '\'') {
            for (++from; from < text_.size(); ++from) {
                const bool escapes = first == '"' ? at(from) == '\\' : at(from) == first && at(from + 1) == first;
                if (!escapes && at(from) == first) break;
                if (escapes) ++from;
            }
            return within(from + 1);
        }
        // Folding and indentation change only the blanks.
        auto letters = std::ranges::count_if(value, [](char letter) { return !blanks.contains(letter); });
        if (first == '|' || first == '>') from = letters == 0 ? end_of_name(from) : within(text_.find('\n', from));
        for (; letters > 0 && from < text_.size(); ++from) letters -= blanks.contains(at(from)) ? 0 : 1;
        return from;
    }

    Written start(Form form, const YAML::Mark& mark, YAML::anchor_t anchor) const {
        const auto marked = within(static_cast<std::size_t>(mark.pos) + offset_);
        Written node{.form = form, .entry = marked, .after_sign = marked, .begin = marked, .anchor = anchor};
        while (at(node.begin) == '&' || at(node.begin) == '!') node.begin = past_blanks(end_of_name(node.begin));
        if (open_.empty()) return node;
        const auto& [parent, key] = open_.back();
        const auto sign = past_blanks(done_);
        node.in_flow = parent.is_flow || parent.in_flow;
        if (key) {
            node.key = key->text;
            node.entry = key->entry;
            node.after_sign = at(sign) == ':' ? sign + 1 : done_;
            node.in_map = true;
        } else if (parent.form == Form::sequence && !node.in_flow) {
            node.entry = sign;
            node.after_sign = within(sign + 1);
        }
        return node;
    }

    void open(Written node, YAML::EmitterStyle::value style, char bracket) {
        if (open_.size() >= yaml::deepest_nesting) throw BadInput("it is nested too deeply");
        node.is_flow = style == YAML::EmitterStyle::Flow && at(node.begin) == bracket;
        done_ = node.begin + (node.is_flow ? 1 : 0);
        open_.push_back({std::move(node), {}});
    }

    void close() {
        auto node = std::move(open_.back().node);
        open_.pop_back();
        node.end = done_;
        if (node.is_flow) {
            node.end = past_blanks(done_);
            if (at(node.end) == ',') node.end = past_blanks(node.end + 1);
            node.end = within(node.end + 1);
        } else if (!node.children.empty()) {
            node.begin = node.children.front().entry;
        }
        add(std::move(node));
    }

    void add(Written node) {
        if (open_.empty() && node.form == Form::null) return;
        if (!std::ranges::is_sorted(std::array{node.entry, node.after_sign, node.begin, node.end}) ||
            (!open_.empty() && !open_.back().node.children.empty() &&
             node.entry < open_.back().node.children.back().end))
            throw BadInput("it uses a rare form of YAML");
        done_ = node.end;
        if (open_.empty()) return documents.push_back(std::move(node));
        auto& [parent, key] = open_.back();
        if (parent.form == Form::map && !key) {
            key = std::move(node);
            return;
        }
        key.reset();
        parent.children.push_back(std::move(node));
    }

    std::string_view text_;
    std::size_t offset_;  ///< yaml-cpp does not count a byte order mark.
    std::size_t done_ = 0;
    int document_start_ = -1;
    std::vector<Open> open_;
};

std::vector<Written> find_extents(std::string_view text) {
    std::ispanstream stream{text};
    ExtentFinder finder(text);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(finder)) continue;
    } catch (const YAML::Exception& error) {
        throw BadInput("it is not valid YAML: " + error.msg);
    }
    return std::move(finder.documents);
}

// Byte for byte: a line that begins with a template's tag becomes a comment, and any other tag a word.
std::string without_tags(std::string text) {
    for (auto open = text.find("{{"); open != std::string::npos; open = text.find("{{", open + 1)) {
        const auto close = text.find("}}", open);
        if (close == std::string::npos || close > text.find('\n', open)) continue;
        const auto length = std::min(text.find_first_not_of('}', close), text.size()) - open;
        const auto line = text.rfind('\n', open) + 1;
        text.replace(open, length, length, trim(std::string_view(text).substr(line, open - line)).empty() ? '#' : '$');
    }
    return text;
}

const Written* anchored(const Written& node, std::size_t anchor) {
    if (node.anchor == anchor && node.form != Form::alias) return &node;
    for (const auto& child : node.children) {
        if (const auto* found = anchored(child, anchor)) return found;
    }
    return nullptr;
}

const Written& resolved(const Written& document, const Written& node) {
    const auto* target = node.form == Form::alias ? anchored(document, node.anchor) : nullptr;
    return *(target != nullptr ? target : &node);
}

// `merged` holds the maps that were searched, as one may merge itself.
const Written* member_named(const Written& document, const Written& map, const std::string& key,
                            std::vector<const Written*>& merged) {
    if (map.form != Form::map || std::ranges::contains(merged, &map)) return nullptr;
    merged.push_back(&map);
    // Where a key is repeated, Helm takes the last.
    if (const auto own = std::ranges::find_last(map.children, key, &Written::key); !own.empty()) return &own.front();
    for (const auto& merge : map.children) {
        if (merge.key != "<<") continue;
        for (const auto& source : merge.form == Form::sequence ? std::span(merge.children) : std::span(&merge, 1)) {
            if (const auto* found = member_named(document, resolved(document, source), key, merged)) return found;
        }
    }
    return nullptr;
}

const Written* written_child(const Written& document, const Written& parent, const Step& step) {
    std::vector<const Written*> merged;
    if (const auto* key = std::get_if<std::string>(&step)) return member_named(document, parent, *key, merged);
    if (parent.form != Form::sequence) return nullptr;
    if (const auto* index = std::get_if<std::size_t>(&step))
        return *index < parent.children.size() ? &parent.children[*index] : nullptr;
    for (const auto& item : parent.children) {
        const auto* name = written_child(document, resolved(document, item), "name");
        if (name != nullptr && resolved(document, *name).text == std::get<Item>(step).name) return &item;
    }
    return nullptr;
}

}  // namespace

std::vector<Written> written_documents(std::string_view text) {
    if (text.contains('\0') || text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        throw BadInput("it is not saved as UTF-8, and a patch cannot hold UTF-16");
    try {
        return find_extents(text);
    } catch (const BadInput&) {
        // yaml-cpp also refuses the pairs of escapes by which JSON writes a character past U+FFFF.
        auto masked = without_tags(std::string(text));
        for (const auto* half : {"\\ud", "\\uD"}) boost::replace_all(masked, half, "\\u0");
        return find_extents(masked);
    }
}

std::vector<const Written*> follow(const Written& document, Steps path) {
    std::vector trail{&document};
    for (const auto& step : path) {
        const auto* child = written_child(document, *trail.back(), step);
        if (child == nullptr) break;
        trail.push_back(&resolved(document, *child));
    }
    return trail;
}

const Written* written_at(const Written& document, Steps path) {
    const auto trail = follow(document, path);
    return trail.size() > path.size() ? trail.back() : nullptr;
}

std::string written_text(const Written& document, Steps path) {
    const auto* found = written_at(document, path);
    return found != nullptr ? found->text : "";
}

}  // namespace peakproof::patch
