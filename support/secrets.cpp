#include "support/secrets.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "support/text.hpp"

namespace peakproof {
namespace {

// Blanking out anything shorter would wreck ordinary words, and the wreckage would give it away.
constexpr std::size_t shortest_secret = 4;
// Names such as "v1" and "utf8" mix letters with digits too.
constexpr std::size_t shortest_code = 5;
// Longer than this, a run of letters or of digits is no word or port that a message needs.
constexpr std::size_t longest_word = 15;
constexpr std::size_t longest_number = 6;

constexpr std::string_view word_breaks = " \t\r\n\"'`,;:=&?/@(){}[]<>\\|#";

bool is_letter(char letter) {
    return std::isalpha(static_cast<unsigned char>(letter)) != 0;
}
bool is_capital(char letter) {
    return std::isupper(static_cast<unsigned char>(letter)) != 0;
}
bool is_numeral(char letter) {
    return std::isdigit(static_cast<unsigned char>(letter)) != 0;
}

/// The unit after the number that is all the rest of the text, which may be empty; nothing for any other text.
std::optional<std::string_view> unit_of(std::string_view text) {
    static constexpr std::array<std::string_view, 18> units{"",  "ms", "s", "m",  "h",  "%",  "/s", "/m", "/h",
                                                            "k", "M",  "G", "Ki", "Mi", "Gi", "kb", "mb", "gb"};
    const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const bool known = digits > 0 && digits <= longest_number + 1 && std::ranges::contains(units, text.substr(digits));
    return known ? std::optional(text.substr(digits)) : std::nullopt;
}

bool is_ordinary_part(std::string_view part) {
    if (part.size() < shortest_code) return true;
    if (std::ranges::all_of(part, is_numeral)) return part.size() <= longest_number;
    return is_plain_figure(part) || (part.size() <= longest_word && std::ranges::all_of(part, is_letter));
}

/// As people write words and names: "warn", "model-gateway", "LOG_LEVEL", "RollingUpdate", "v1.2".
bool is_ordinary(std::string_view word) {
    const auto capitals = std::ranges::count_if(word, is_capital);
    const auto letters = std::ranges::count_if(word, is_letter);
    const bool camel_case = letters == std::ssize(word) && is_capital(word.front()) && capitals * 3 <= letters;
    if (capitals != 0 && capitals != letters && !camel_case) return false;
    const auto same_side = [](char one, char other) {
        constexpr std::string_view joiners = "-_.";
        return joiners.contains(one) == joiners.contains(other);
    };
    return std::ranges::all_of(word | std::views::chunk_by(same_side),
                               [](const auto& part) { return is_ordinary_part(std::string_view(part)); });
}

/// Gives each word, and what lies between it and the one before. A sentence's full stop is no part of a word.
void for_each_word(std::string_view text, const auto& visit) {
    for (std::size_t end = 0, begin = 0;
         (begin = text.find_first_not_of(word_breaks, end)) != std::string_view::npos;) {
        auto stop = std::min(text.find_first_of(word_breaks, begin), text.size());
        while (stop > begin + 1 && text[stop - 1] == '.') --stop;
        visit(text.substr(end, begin - end), text.substr(begin, stop - begin));
        end = stop;
    }
}

/// As in `--token X`, `password = X`, `"secret": "X"`, `password 'X'` and `Bearer X`.
bool announces_secret(std::string_view name, std::string_view between) {
    if (between.find_first_not_of(" \t\"':=") != std::string_view::npos) return false;
    if (boost::iequals(name, "bearer") || boost::iequals(name, "basic")) return true;
    return (name.starts_with('-') || between.find_first_of(":='") != std::string_view::npos) && looks_secret(name);
}

std::string without_value(std::string_view text, std::string_view value) {
    const auto kind = std::ranges::all_of(value, is_numeral) ? is_numeral : is_letter;
    const bool whole_only = value.size() <= longest_word && std::ranges::all_of(value, kind);
    std::string rest;
    std::size_t copied = 0;
    for (auto at = text.find(value); at != std::string_view::npos; at = text.find(value, std::max(copied, at + 1))) {
        const auto end = at + value.size();
        if (whole_only && ((at > 0 && kind(text[at - 1])) || (end < text.size() && kind(text[end])))) continue;
        rest.append(text.substr(copied, at - copied)).append(redacted);
        copied = end;
    }
    return rest.append(text.substr(copied));
}

void cut(std::string& text, std::size_t begin, std::size_t end, Secrets* found) {
    if (found != nullptr) found->add(text.substr(begin, end - begin));
    text.replace(begin, end - begin, redacted);
}

void cut_url_logins(std::string& text, Secrets* found) {
    for (auto mark = text.find("://"); mark != std::string::npos; mark = text.find("://", mark + 1)) {
        const auto begin = mark + 3;
        const auto word = std::string_view(text).substr(begin, text.find_first_of(" \n", begin) - begin);
        // The last '@' of the word, because people leave '@' and '/' unescaped in passwords.
        const auto at = word.rfind('@');
        if (at == std::string_view::npos) continue;
        const auto user = word.substr(0, word.find_first_of(":/@"));
        const auto scheme = std::string_view(text).substr(0, mark);
        const bool has_password = word[user.size()] == ':' && user.size() + 1 < at;
        // Alone, a database's user is a name, and a web server's is a token.
        const bool token =
            word[user.size()] != '/' && !user.empty() &&
            (!is_ordinary(user) || (!has_password && (scheme.ends_with("http") || scheme.ends_with("https"))));
        const auto user_end = begin + user.size();
        if (has_password) cut(text, user_end + 1, begin + at, found);
        if (token) cut(text, begin, user_end, found);
    }
}

void cut_assignments(std::string& text, Secrets* found) {
    constexpr std::string_view separators = "?&; \n";
    for (std::size_t begin = 0; begin < text.size();) {
        const auto equals = text.find('=', begin);
        if (equals == std::string::npos) return;
        const auto before = std::string_view(text).substr(begin, equals - begin);
        const auto name = before.substr(0, before.find_last_not_of(' ') + 1);
        begin = equals + 1;
        if (!looks_secret(name.substr(name.find_last_of(separators) + 1))) continue;
        // libpq allows spaces on both sides.
        begin = std::min(text.find_first_not_of(' ', begin), text.size());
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

bool is_plain_figure(std::string_view text) {
    if (text == "true" || text == "false") return true;
    const auto unit = unit_of(text);
    if (!unit || !unit->empty()) return unit.has_value();
    const auto significant = text.substr(0, text.find_last_not_of("0.") + 1);
    return std::cmp_less(std::ranges::count_if(significant, is_numeral), shortest_secret);
}

void Secrets::add(std::string_view value) {
    // A param such as `token_rate` only looks secret.
    const bool setting = value == "true" || value == "false" || !unit_of(value).value_or("").empty();
    const std::scoped_lock lock(mutex_);
    if (value.size() >= shortest_secret && !setting && !redacted.contains(value)) values_.emplace(value);
}

// Line by line, since a log's tail may begin inside a key.
void Secrets::add_setting(std::string_view name, const std::string& value) {
    for (const auto& line : split(value, '\n')) {
        without_credentials(line, this);
        if (looks_secret(name)) add(trim(line));
    }
}

void Secrets::add_withheld(std::string_view text, std::string_view shown) {
    const std::scoped_lock lock(mutex_);
    std::string_view previous;
    for_each_word(text, [&](std::string_view between, std::string_view word) {
        const auto name = std::exchange(previous, word);
        if (word.size() < shortest_secret || is_plain_figure(word) || shown.contains(word)) return;
        if ((word.size() >= shortest_code && !is_ordinary(word)) || announces_secret(name, between))
            words_.emplace(word);
    });
}

void Secrets::add_alias(const std::string& text, const std::string& stand_in) {
    const std::scoped_lock lock(mutex_);
    if (!text.empty()) aliases_[text] = stand_in;
}

// One pass, longest first: a query may be part of another, or of another's stand-in.
std::string Secrets::with_aliases(std::string text) const {
    const std::scoped_lock lock(mutex_);
    for (std::size_t from = 0;;) {
        auto first = std::string::npos;
        auto found = aliases_.end();
        for (auto alias = aliases_.begin(); alias != aliases_.end(); ++alias) {
            // Of two that begin at one place, the longer sorts last.
            const auto at = text.find(alias->first, from);
            if (at != std::string::npos && at <= first) std::tie(first, found) = std::pair(at, alias);
        }
        if (found == aliases_.end()) return text;
        text.replace(first, found->first.size(), found->second);
        from = first + found->second.size();
    }
}

std::string Secrets::blank_out(std::string text) const {
    text = with_aliases(std::move(text));
    const std::scoped_lock lock(mutex_);
    std::vector<std::string_view> longest_first(values_.begin(), values_.end());
    std::ranges::sort(longest_first, std::greater(), &std::string_view::size);
    for (const auto value : longest_first) {
        if (text.contains(value)) text = without_value(text, value);
    }
    std::string blanked;
    std::size_t read = 0;
    for_each_word(text, [&](std::string_view between, std::string_view word) {
        blanked.append(between).append(words_.contains(word) ? redacted : word);
        read += between.size() + word.size();
    });
    return blanked.append(text, read);
}

std::string without_credentials(std::string text, Secrets* found) {
    cut_url_logins(text, found);
    cut_assignments(text, found);
    return text;
}

}  // namespace peakproof
