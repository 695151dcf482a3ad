#include "harness/report/markup.hpp"

#include "harness/report/wording.hpp"
#include "support/text.hpp"

namespace peakproof::report {

Markup::Markup(std::string_view text) {
    for (const char letter : printable(text)) {
        if (std::string_view("&<>\"'").contains(letter)) {
            markup_ += "&#" + std::to_string(static_cast<int>(letter)) + ';';
        } else {
            markup_ += letter;
        }
    }
}

Markup Markup::of(const char* pattern, std::initializer_list<Markup> values) {
    Markup filled;
    std::string_view rest = pattern;
    for (const auto& value : values) {
        const auto hole = rest.find("{}");
        if (hole == std::string_view::npos) throw std::logic_error(std::string("too many values for ") + pattern);
        filled.markup_.append(rest.substr(0, hole)).append(value.markup_);
        rest.remove_prefix(hole + 2);
    }
    filled.markup_ += rest;
    return filled;
}

Markup Markup::trusted(std::string_view markup) {
    Markup kept;
    kept.markup_ = markup;
    return kept;
}

Markup Markup::lines(std::string_view text) {
    Markup all;
    for (const auto& line : split(text, '\n')) all += of("{}\n", {line});
    return all;
}

Markup& Markup::operator+=(const Markup& more) {
    markup_ += more.markup_;
    return *this;
}

}  // namespace peakproof::report
