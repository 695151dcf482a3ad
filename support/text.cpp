#include "support/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <boost/beast/core/detail/base64.hpp>
#include <boost/locale/utf.hpp>
#include <boost/url/decode_view.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/ranges.h>
#include <openssl/rand.h>

#include "support/error.hpp"
#include "support/units.hpp"

namespace peakproof {
namespace {

namespace base64 = boost::beast::detail::base64;

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::ranges::iota(row, 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return text.substr(text.size());
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
    return parts;
}

std::string printable(std::string_view text) {
    using Utf8 = boost::locale::utf::utf_traits<char>;
    std::string clean;
    for (const auto* next = text.begin(); next != text.end();) {
        const auto* const first = next;
        const auto letter = Utf8::decode(next, text.end());
        const bool control = letter < 0x20 || (letter >= 0x7F && letter <= 0x9F);
        const bool direction = (letter >= 0x2028 && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
        if (letter == '\n' || letter == '\t') {
            clean += ' ';
        } else if (letter > 0x10FFFF || letter == 0xFFFE || letter == 0xFFFF) {
            clean += "\uFFFD";
            next = first + 1;
        } else if (!control && !direction) {
            clean.append(first, next);
        }
    }
    return clean;
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string suggest(std::string_view word, std::span<const std::string> candidates) {
    if (candidates.empty()) return "there is none to choose from";
    const auto distance = [&](const std::string& candidate) { return edit_distance(word, candidate); };
    const auto& closest = *std::ranges::min_element(candidates, {}, distance);
    if (distance(closest) <= std::max<std::size_t>(2, word.size() / 3))
        return fmt::format("did you mean '{}'?", closest);
    return fmt::format("choose from {}", fmt::join(candidates, ", "));
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
    if (items.size() < 2) return items.empty() ? "" : printable(items[0]);
    const auto shown = std::min(items.size() - 1, most);
    const auto last = items.size() - shown > 1 ? fmt::format("{} more", items.size() - shown) : items.back();
    return printable(fmt::format("{} and {}", fmt::join(items | std::views::take(shown), ", "), last));
}

std::string shell_word(const std::string& text) {
    const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("-_./=:%@+,").contains(static_cast<char>(letter));
    });
    return plain ? text : "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

std::string url_decoded(std::string_view encoded) {
    const auto valid = boost::urls::make_pct_string_view(encoded);
    return valid ? valid->decode() : std::string(encoded);
}

std::string to_base64(std::string_view bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    text.resize(base64::encode(text.data(), bytes.data(), bytes.size()));
    return text;
}

std::string from_base64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
    if (text.substr(read).find_first_not_of("=\r\n") != std::string_view::npos) throw BadInput("not valid base64");
    bytes.resize(written);
    return bytes;
}

std::string random_hex(std::size_t digits) {
    std::vector<unsigned char> bytes((digits + 1) / 2);
    if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1) throw std::runtime_error("no random bytes");
    return fmt::format("{:02x}", fmt::join(bytes, "")).substr(0, digits);
}

std::optional<std::string> environment_value(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace peakproof
