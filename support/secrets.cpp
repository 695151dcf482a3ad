#include "support/secrets.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "support/text.hpp"

namespace peakproof {
namespace {

// Blanking out anything shorter would wreck ordinary words, and the wreckage would give it away.
constexpr std::size_t shortest_secret = 4;

void cut(std::string& text, std::size_t begin, std::size_t end, Secrets* found) {
    if (found != nullptr) found->add(text.substr(begin, end - begin));
    text.replace(begin, end - begin, redacted);
}

void cut_url_password(std::string& text, Secrets* found) {
    const auto scheme_end = text.find("://");
    if (scheme_end == std::string::npos) return;
    // The last '@' of the word, because people leave '@' and '/' unescaped in passwords.
    const auto at = text.rfind('@', text.find_first_of(" \n", scheme_end));
    const auto separator = text.find_first_of(":/", scheme_end + 3);
    if (at != std::string::npos && separator < at && text[separator] == ':') cut(text, separator + 1, at, found);
}

void cut_assignments(std::string& text, Secrets* found) {
    constexpr std::string_view separators = "?&; \n";
    for (std::size_t begin = 0; begin < text.size();) {
        const auto equals = text.find('=', begin);
        if (equals == std::string::npos) return;
        const auto name = std::string_view(text).substr(begin, equals - begin);
        begin = equals + 1;
        if (!looks_secret(name.substr(name.find_last_of(separators) + 1))) continue;
        const bool quoted = text[begin] == '\'' || text[begin] == '"';
        const auto end = quoted ? text.find(text[begin], begin + 1) : text.find_first_of(separators, begin);
        cut(text, begin + (quoted ? 1 : 0), std::min(end, text.size()), found);
    }
}

}  // namespace

bool looks_secret(std::string_view name) {
    static constexpr std::array words{"pass", "pwd",        "secret", "token",    "key",
                                      "auth", "credential", "cookie", "signature"};
    const auto lower = boost::to_lower_copy(std::string(name));
    return std::ranges::any_of(words, [&](const char* word) { return lower.contains(word); });
}

void Secrets::add(std::string_view value) {
    const std::scoped_lock lock(mutex_);
    if (value.size() >= shortest_secret && !redacted.contains(value)) values_.emplace(value);
}

// Line by line, since a log's tail may begin inside a key.
void Secrets::add_setting(std::string_view name, const std::string& value) {
    for (const auto& line : split(value, '\n')) {
        without_credentials(line, this);
        if (looks_secret(name)) add(trim(line));
    }
}

std::string Secrets::blank_out(std::string text) const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string_view> longest_first(values_.begin(), values_.end());
    std::ranges::sort(longest_first, std::greater(), &std::string_view::size);
    for (const auto value : longest_first) boost::replace_all(text, value, redacted);
    return text;
}

std::string without_credentials(std::string text, Secrets* found) {
    cut_url_password(text, found);
    cut_assignments(text, found);
    return text;
}

}  // namespace peakproof
