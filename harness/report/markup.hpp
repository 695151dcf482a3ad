#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace peakproof::report {

/// HTML or XML. Text becomes markup only by being escaped, so nothing from a run can become a tag.
class Markup {
public:
    Markup() = default;
    Markup(std::string_view text);
    Markup(const std::string& text) : Markup(std::string_view(text)) {}
    Markup(const char* text) : Markup(std::string_view(text)) {}

    /// Fills each {} of a pattern, which must be a literal. An attribute's value must be in quotes.
    static Markup of(const char* pattern, std::initializer_list<Markup> values = {});
    /// For what is compiled in, or has been made safe for its place some other way.
    static Markup trusted(std::string_view markup);
    /// Keeps the line breaks that other text loses.
    static Markup lines(std::string_view text);

    Markup& operator+=(const Markup& more);
    const std::string& str() const { return markup_; }
    bool empty() const { return markup_.empty(); }

private:
    std::string markup_;
};

}  // namespace peakproof::report
