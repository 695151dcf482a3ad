#include "traffic/shapes.hpp"

#include <algorithm>
#include <unordered_set>

#include <boost/regex.hpp>
#include <fmt/ranges.h>

#include "model/load/words.hpp"

namespace peakproof::traffic {
namespace {

/// For lists that each line of a log is looked up in.
class WordSet {
public:
    explicit WordSet(std::string_view list) {
        for (const auto word : std::views::split(list, ' ')) words_.emplace(word);
    }

    bool has(std::string_view word) const {
        std::array<char, 24> lower;
        if (word.size() > lower.size()) return false;
        std::ranges::transform(word, lower.begin(), [](char letter) {
            return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
        });
        return words_.contains({lower.data(), word.size()});
    }

private:
    std::unordered_set<std::string_view> words_;
};

struct Letters {
    std::size_t small = 0, capitals = 0, digits = 0, joiners = 0, others = 0;

    explicit Letters(std::string_view text) {
        for (const char letter : text) {
            if (letter >= 'a' && letter <= 'z') {
                ++small;
            } else if (letter >= 'A' && letter <= 'Z') {
                ++capitals;
            } else if (letter >= '0' && letter <= '9') {
                ++digits;
            } else {
                ++(letter == '-' || letter == '_' ? joiners : others);
            }
        }
    }
};

std::string_view last_segment(std::string_view path) {
    if (path.ends_with('/')) path.remove_suffix(1);
    return path.substr(path.rfind('/') + 1);
}

bool is_version(std::string_view segment) {
    constexpr std::size_t longest = 9;  // "v10alpha1"
    return segment.size() >= 2 && segment.size() <= longest && segment[0] == 'v' && is_number(segment.substr(1, 1)) &&
           Letters(segment).digits <= 3 && segment.find_first_not_of("0123456789.alphbet", 1) == std::string_view::npos;
}

std::string joined_words(std::string_view name) {
    return fmt::to_string(fmt::join(words_of(name), ""));
}

}  // namespace

bool names_secret(std::string_view name) {
    static constexpr std::string_view words =
        "password passwd pass pwd pw passphrase passcode passwort pswd senha secret token jwt auth authorization "
        "authentication "
        "credential credentials cookie signature sig session sessionid sess sid jsessionid phpsessid csrf xsrf "
        "csrftoken csrfmiddlewaretoken apikey accesstoken otp totp pin cvv cvc iban ssn bearer assertion verifier saml";
    const auto all = words_of(name);
    if (all.empty() || is_listed(all.back(), "type url uri method mode length ttl in")) return false;
    const auto joined = joined_words(name);
    const bool key = all.back() == "key" && !any_word_listed(name, "idempotency sort cache partition");
    return key || any_word_listed(name, words) || joined.contains("password") || joined.ends_with("token") ||
           is_listed(joined,
                     "cardnumber cardexpiry cardsecuritycode securitycode ccnumber creditcard accountnumber "
                     "passportnumber taxid nationalid");
}

bool names_id(std::string_view name) {
    const auto words = words_of(name);
    return !words.empty() &&
           is_listed(words.back(),
                     "id ids uuid guid pk slug sku ref reference number no code cursor handle version etag");
}

std::optional<std::string> stand_in_for(std::string_view name) {
    static constexpr auto stand_ins = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"name firstname lastname fullname givenname familyname surname middlename displayname nickname customername "
          "cardholder holdername recipient vorname nachname city town company street address addressline",
          "Test"},
         {"username", "user{{n}}"},
         {"phone phonenumber mobile telephone tel", "2025550100"},
         {"zip zipcode postcode postalcode", "10001"},
         {"birthday birthdate dateofbirth dob", "1990-01-01"},
         {"ip ipaddress clientip", "192.0.2.1"},
         {"lat latitude lon lng longitude", "0"}});
    auto words = words_of(name);
    std::erase_if(
        words, [](const std::string& word) { return is_number(word) || is_listed(word, "billing shipping contact"); });
    if (!words.empty() && is_listed(words.back(), "email mail")) return std::string(made_up_email);
    // The last words count too, as in user[first_name], but `name` alone also ends operationName and fileName.
    for (std::size_t first = 0; first < words.size(); ++first) {
        const auto joined = fmt::to_string(fmt::join(words | std::views::drop(first), ""));
        if (first > 0 && joined == "name" && !leads_to_person(words[first - 1])) break;
        for (const auto& [names, value] : stand_ins) {
            if (is_listed(joined, names)) return std::string(value);
        }
    }
    return std::nullopt;
}

bool is_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char letter) { return letter >= '0' && letter <= '9'; });
}

bool is_uuid(std::string_view text) {
    return text.size() == 36 && text[8] == '-' && text[23] == '-' &&
           text.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos;
}

bool holds_email(std::string_view text) {
    for (auto at = text.find('@', 1); at != std::string_view::npos; at = text.find('@', at + 1)) {
        const auto domain = text.substr(at + 1, text.find_first_of(" /\"@", at + 1) - at - 1);
        if (text[at - 1] != ' ' && domain.contains('.')) return true;
    }
    return false;
}

bool holds_card_number(std::string_view text) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    const auto is_card = [](std::string_view digits) {
        if (digits.size() < 15 || digits.size() > 16 || digits[0] < '2' || digits[0] > '6') return false;
        int luhn = 0;
        for (const auto [place, digit] : digits | std::views::reverse | std::views::enumerate) {
            const int value = (digit - '0') * (place % 2 == 0 ? 1 : 2);
            luhn += (value / 10) + (value % 10);
        }
        return luhn % 10 == 0;
    };
    return std::ranges::any_of(
        text | std::views::chunk_by([&](char one, char next) { return is_digit(one) && is_digit(next); }),
        [&](const auto& run) { return is_card(std::string_view(run)); });
}

std::vector<std::string> names_with_values(std::string_view text) {
    static const boost::regex named(R"((?<!\w)(\w{1,60})(?:["']?[^\w"':=]{0,4}[:=][^\w"']{0,4}["']|>(?=[^\s<])))");
    std::vector<std::string> names;
    for (boost::cregex_iterator match(text.begin(), text.end(), named), end; match != end; ++match)
        names.push_back(match->str(1));
    return names;
}

bool is_token(std::string_view text) {
    constexpr std::size_t shortest = 20;
    constexpr std::size_t shortest_hex = 32;                           // MongoDB's ids have 24 digits.
    if (text.contains("eyJ") && text.size() >= shortest) return true;  // JSON in base64, as in a JWT.
    if (is_uuid(text)) return false;
    // One long run, wherever it stands: a slug or a sentence has none.
    const auto same_side = [](char one, char other) {
        constexpr std::string_view breaks = " \t\r\n-_./:,;=&?\"'<>()[]{}";
        return breaks.contains(one) == breaks.contains(other);
    };
    const auto is_mixed = [](std::string_view run) {
        const Letters letters(run);
        const bool hex = run.find_first_not_of("0123456789abcdef") == std::string_view::npos;
        return run.size() >= (hex ? shortest_hex : shortest) &&
               (letters.digits >= 3 || (letters.capitals * 3 > run.size() && letters.small > 0));
    };
    const Letters all(text);
    if (all.others == 0 && all.joiners * 8 < text.size() && all.capitals > 0 && all.small > 0 && is_mixed(text))
        return true;
    return std::ranges::any_of(text | std::views::chunk_by(same_side),
                               [&](const auto& run) { return is_mixed(std::string_view(run)); });
}

std::string_view format_ending(std::string_view segment) {
    static const WordSet endings("json html htm xml php asp aspx jsp do action cgi csv txt rss atom");
    const auto dot = segment.rfind('.');
    return dot != std::string_view::npos && endings.has(segment.substr(dot + 1)) ? segment.substr(dot)
                                                                                 : std::string_view();
}

bool is_route_word(std::string_view segment) {
    constexpr std::size_t longest = 32;
    constexpr std::size_t most_joiners = 2;  // More make a title's slug.
    if (segment.empty() || segment == ".well-known" || is_version(segment)) return true;
    const Letters letters(segment);
    return segment.size() <= longest && letters.others == 0 && letters.digits <= 1 && letters.small > 0 &&
           letters.joiners <= most_joiners && letters.capitals * 3 <= segment.size() + 2;
}

bool is_common_word(std::string_view segment) {
    static const WordSet words(
        "api rest graphql app web admin auth oauth oauth2 login signin sign-in sign_in signup register token session "
        "sessions me self current my new edit create update delete list index home search query find count all "
        "latest recent popular top featured status summary details info stats settings preferences profile account "
        "accounts user users customers password notifications messages feed dashboard cart basket checkout order "
        "orders product products item items catalog categories category payments invoices billing addresses reviews "
        "comments posts articles blog news events reports export import upload download files docs help about "
        "contact config public internal en de fr");
    return segment.empty() || words.has(segment) || is_version(segment);
}

bool leads_to_person(std::string_view segment) {
    static const WordSet words(
        "u user users people person persons profile profiles member members account accounts customer customers "
        "client clients author authors employee employees patient patients student students contact contacts owner "
        "owners friend friends team teams org orgs organizations tenant tenants username by-name name email emails "
        "doctor doctors search avatar avatars hello greet nutzer benutzer kunden utilisateurs");
    return words.has(segment);
}

bool leads_to_token(std::string_view segment) {
    static const WordSet words(
        "token tokens key keys session sessions reset reset-password password-reset reset_password verify "
        "verify-email confirm activate invite invites invitations magic magic-link unsubscribe share");
    return words.has(segment);
}

bool is_static_asset(std::string_view path) {
    static const WordSet endings(
        "js mjs css map png jpg jpeg gif svg ico webp avif bmp woff woff2 ttf otf eot mp4 webm mp3 wasm webmanifest");
    const auto name = last_segment(path);
    const auto dot = name.rfind('.');
    return (dot != std::string_view::npos && endings.has(name.substr(dot + 1))) || path.starts_with("/static/") ||
           path.starts_with("/_next/static/") || path.starts_with("/_next/image") || path == "/robots.txt";
}

bool is_monitoring(std::string_view path) {
    static const WordSet names("health healthz healthcheck health-check livez readyz liveness readiness");
    return (names.has(last_segment(path)) && std::ranges::count(path, '/') <= 3 && !path.contains('{')) ||
           path == "/metrics" || path.starts_with("/actuator/");
}

bool is_logout(std::string_view path) {
    static const WordSet names("logout log-out log_out signout sign-out sign_out");
    return names.has(last_segment(path));
}

std::string singular(std::string_view word) {
    if (word.ends_with("ies")) return std::string(word.substr(0, word.size() - 3)) + 'y';
    return std::string(word.substr(0, word.size() - (word.ends_with('s') && !word.ends_with("ss") ? 1 : 0)));
}

}  // namespace peakproof::traffic
