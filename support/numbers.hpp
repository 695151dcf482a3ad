#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace peakproof {

/// Unset unless all of the text is one number. For what programs write; `support/units.hpp` reads what people do.
template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
    Number value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
    return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace peakproof
