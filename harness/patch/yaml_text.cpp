#include "harness/patch/yaml_text.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace peakproof::patch {

using yaml::Node;

YamlText::YamlText(std::string text) : text_(std::move(text)), documents_(written_documents(text_)) {
    if (const auto stop = text_.find('\n'); stop != std::string::npos && stop > 0 && text_[stop - 1] == '\r')
        manner_.line_end = "\r\n";
    manner_.ends_open = !text_.ends_with('\n');
    bool knows_indent = false;
    bool knows_lists = false;
    for (const auto& document : documents_) learn_manner(document, knows_indent, knows_lists);
    if (documents_.empty() || !documents_[0].is_flow) return;
    const auto first = text_.find_first_not_of("[{ \t\r\n", documents_[0].begin);
    manner_.is_json = first != std::string::npos && text_[first] == '"';
}

// The first case of each decides.
void YamlText::learn_manner(const Written& node, bool& knows_indent, bool& knows_lists) {
    if (!node.children.empty() && node.in_map && begins_line(node.children[0].entry)) {
        const auto outer = margin_at(node.entry);
        const auto inner = margin_at(node.children[0].entry);
        const bool is_deeper = inner.size() > outer.size();
        if (node.form == Written::Form::sequence) {
            if (!std::exchange(knows_lists, true)) manner_.indents_lists = is_deeper;
        } else if (is_deeper && !std::exchange(knows_indent, true)) {
            manner_.indent = inner.substr(outer.size());
        }
    }
    for (const auto& child : node.children) learn_manner(child, knows_indent, knows_lists);
}

std::size_t YamlText::line_start(std::size_t position) const {
    const auto start = position == 0 ? 0 : text_.rfind('\n', position - 1) + 1;
    return start == 0 && text_.starts_with("\xef\xbb\xbf") ? std::min<std::size_t>(3, position) : start;
}

std::size_t YamlText::line_stop(std::size_t position) const {
    return std::min(text_.find_first_of("\r\n", position), text_.size());
}

bool YamlText::begins_line(std::size_t position) const {
    return text_.find_first_not_of(" \t", line_start(position)) >= position;
}

std::string YamlText::margin_at(std::size_t position) const {
    auto margin = text_.substr(line_start(position), position - line_start(position));
    std::ranges::replace_if(margin, [](char letter) { return letter != '\t'; }, ' ');
    return margin;
}

std::string YamlText::spliced(std::size_t begin, std::size_t end, const std::string& text) const {
    return text_.substr(0, begin) + text + text_.substr(end);
}

std::string YamlText::with(std::size_t document, Steps path, const Node& value) const {
    if (documents_.empty()) return value ? with_document(nested(path, value)) : text_;
    if (!value && path.empty()) return removed_document(document);
    const auto trail = follow(documents_.at(document), path);
    const auto rest = path.subspan(trail.size() - 1);
    if (!value) return rest.empty() ? removed(trail) : text_;
    const auto& last = *trail.back();
    const auto addition = nested(rest, value);
    const auto form = addition.kind == Node::Kind::map ? Written::Form::map : Written::Form::sequence;
    return !rest.empty() && last.form == form && !last.children.empty() ? extended(last, addition)
                                                                        : replaced(last, addition);
}

std::string YamlText::with_document(const Node& document) const {
    const auto& stop = manner_.line_end;
    const bool is_open = line_start(text_.size()) < text_.size();
    const auto last_line = text_.find_last_not_of(" \t\r\n") + 1;
    const bool has_divider = text_.substr(line_start(last_line), last_line - line_start(last_line)) == "---";
    return text_ + (is_open ? stop : "") + (documents_.empty() || has_divider ? "" : "---" + stop) + sibling(document);
}

std::string YamlText::sibling(const Node& document) const {
    return (manner_.is_json ? json_text(document, manner_, "") : block_text(document, manner_)) + manner_.line_end;
}

std::string YamlText::replaced(const Written& old, const Node& value) const {
    const char first = old.form == Written::Form::scalar && old.begin < old.end ? text_[old.begin] : '\0';
    const bool is_root = std::ranges::any_of(documents_, [&](const Written& one) { return &one == &old; });
    if (first == '|' && value.text.contains('\n') && line_stop(old.begin) < old.end) {
        const auto body = text_.find_first_not_of(" \r\n", line_stop(old.begin));
        return spliced(line_stop(old.begin), line_stop(old.end), literal_lines(value.text, manner_, margin_at(body)));
    }
    const bool keeps_brackets = old.in_flow || (old.is_flow && !old.children.empty()) || (!old.in_map && !is_root);
    if (is_root && !keeps_brackets)
        return spliced(old.begin, old.end, block_text(value, manner_, margin_at(old.begin)));
    // Past the anchor, and before any comment.
    const auto head = text_.substr(old.after_sign, std::min(old.begin, line_stop(old.after_sign)) - old.after_sign);
    const auto kept = old.after_sign + head.substr(0, head.find('#')).find_last_not_of(" \t") + 1;
    const bool is_below = old.begin > line_stop(old.after_sign);
    if (keeps_brackets || value.children.empty()) {
        const auto text = inline_text(value, manner_, old.in_flow, first == '"' || first == '\'' ? first : '\0');
        if (old.is_block() && is_below)
            return spliced(kept, old.end, " " + text + text_.substr(kept, line_stop(kept) - kept));
        const bool needs_blank = old.begin == old.end && old.begin > old.entry;
        return spliced(old.begin, old.end, (needs_blank ? " " : "") + text);
    }
    const auto comment_from = is_below ? kept : old.end;
    return spliced(kept, line_stop(old.end),
                   text_.substr(comment_from, line_stop(comment_from) - comment_from) +
                       text_after_key(value, manner_, margin_at(old.entry)));
}

// `addition` is a collection of the same kind, with the one new entry.
std::string YamlText::extended(const Written& collection, const Node& addition) const {
    if (collection.is_flow || collection.in_flow) return extended_flow(collection, addition);
    const auto& last = collection.children.back();
    const auto margin = margin_at(last.entry);
    const auto entry = !last.in_map && last.is_flow ? "- " + inline_text(addition.children.at(0), manner_, false)
                                                    : block_text(addition, manner_, margin);
    // A comment that is indented further belongs to the entry above it.
    auto stop = line_stop(last.end);
    for (;;) {
        const auto next = text_.find('\n', stop);
        const auto word = next == std::string::npos ? next : text_.find_first_not_of(' ', next + 1);
        if (word == std::string::npos || text_[word] != '#' || word - next - 1 <= margin.size()) break;
        stop = line_stop(word);
    }
    return spliced(stop, stop, manner_.line_end + margin + entry);
}

std::string YamlText::extended_flow(const Written& collection, const Node& addition) const {
    const auto& last = collection.children.back();
    const auto one_line = inline_text(addition, manner_, true);
    auto entry = one_line.substr(1, one_line.size() - 2);
    if (!collection.is_flow)  // A lone pair, as in [a: 1].
        return spliced(last.entry, last.end,
                       "{" + text_.substr(last.entry, last.end - last.entry) + ", " + entry + "}");
    if (!begins_line(last.entry)) return spliced(last.end, last.end, ", " + entry);
    const auto margin = margin_at(last.entry);
    if (const auto& value = addition.children.at(0); manner_.is_json && !value.children.empty()) {
        entry.resize(entry.size() - inline_text(value, manner_, true).size());
        entry += json_text(value, manner_, margin);
    }
    const auto stop = collection.end <= line_stop(last.end) ? last.end : line_stop(last.end);
    const auto tail = text_.substr(last.end, stop - last.end);
    const bool has_comma = trim(tail).starts_with(',');
    return spliced(last.end, stop,
                   (has_comma ? "" : ",") + tail + manner_.line_end + margin + entry + (has_comma ? "," : ""));
}

std::string YamlText::removed(const std::vector<const Written*>& trail) const {
    for (auto depth = trail.size() - 1; depth > 0; --depth) {
        const auto& parent = *trail[depth - 1];
        const auto is_it = [&](const Written& child) {
            return &child == trail[depth] ||
                   (child.form == Written::Form::alias && child.anchor == trail[depth]->anchor);
        };
        const auto entry = std::ranges::find_if(parent.children, is_it);
        if (entry == parent.children.end()) return text_;  // It is merged in from elsewhere.
        if (parent.children.size() > 1) return removed_entry(parent, *entry);
        if (!parent.in_map || parent.anchor != 0)
            return replaced(parent, {.kind = entry->in_map ? Node::Kind::map : Node::Kind::sequence});
    }
    return text_;
}

// With its comments, and the divider before it; or after it, for the first.
std::string YamlText::removed_document(std::size_t index) const {
    if (documents_.size() == 1) return {};
    const auto& document = documents_.at(index);
    const auto next = std::min(text_.find("\n---", document.end), text_.size() - 1) + 1;
    if (index > 0) return spliced(text_.rfind("\n---", document.begin) + 1, next, "");
    const auto stop = text_.find('\n', next);
    return spliced(line_start(document.begin), stop == std::string::npos ? text_.size() : stop + 1, "");
}

std::string YamlText::removed_entry(const Written& parent, const Written& entry) const {
    const bool is_last = &entry == &parent.children.back();
    if (parent.is_flow && is_last) return spliced(std::prev(&entry)->end, entry.end, "");
    if (parent.is_flow || (!begins_line(entry.entry) && !is_last))
        return spliced(entry.entry, std::next(&entry)->entry, "");
    const auto start = line_start(entry.entry);
    if (const auto stop = text_.find('\n', entry.end); stop != std::string::npos) return spliced(start, stop + 1, "");
    return spliced(start - std::min(start, manner_.line_end.size()), text_.size(), "");
}

}  // namespace peakproof::patch
