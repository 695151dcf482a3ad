#include "model/scenario/withheld.hpp"

#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>

#include "model/load/kafka_load.hpp"
#include "model/load/recording.hpp"
#include "model/scenario/database_engine.hpp"
#include "model/scenario/mysql_url.hpp"
#include "model/scenario/redis_url.hpp"
#include "model/scenario/url_secrets.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::withheld {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr std::string_view spaces = " \t\r\n\f\v";

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

bool is_made_of_names(std::string_view text, std::string_view joiners) {
    return std::ranges::all_of(text, [&](char letter) { return is_name_letter(letter) || joiners.contains(letter); });
}

/// ${secret:NAME/KEY} says where a login is, and not what it is.
std::optional<std::string> secret_reference(const std::string& text) {
    if (!text.starts_with("${secret:")) return std::nullopt;
    const auto end = text.find('}');
    if (end == absent) return fmt::format("${{secret:{}}}", redacted);
    return text.substr(0, end + 1).append(end + 1 < text.size() ? redacted : "");
}

/// The length of the quoted text at the start, with its quotes. One that is never closed runs to the end.
std::size_t quoted_length(std::string_view text, bool backslashes, bool doubling) {
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (backslashes && text[at] == '\\') {
            ++at;
        } else if (text[at] == text[0]) {
            if (!doubling || !text.substr(at + 1).starts_with(text[0])) return at + 1;
            ++at;
        }
    }
    return text.size();
}

using LibpqSettings = std::map<std::string, std::string>;

// As libpq reads it: spaces may surround the =, quotes may hold spaces, and a backslash escapes anything.
LibpqSettings keyword_settings(std::string_view text) {
    LibpqSettings settings;
    for (auto equals = text.find('='); equals != absent; equals = text.find('=')) {
        auto& value = settings[std::string(trim(text.substr(0, equals)))] = "";
        text.remove_prefix(std::min(text.find_first_not_of(spaces, equals + 1), text.size()));
        const bool quoted = text.starts_with('\'');
        std::size_t at = quoted ? 1 : 0;
        for (; at < text.size() && (quoted ? text[at] != '\'' : !spaces.contains(text[at])); ++at) {
            if (text[at] == '\\' && at + 1 < text.size()) ++at;
            value += text[at];
        }
        text.remove_prefix(std::min(at + 1, text.size()));
    }
    return settings;
}

// As libpq reads it: the login ends at the first @, unless a / comes before that.
LibpqSettings url_settings(std::string_view text) {
    LibpqSettings settings;
    text.remove_prefix(text.find("://") + 3);
    if (const auto at = text.find_first_of("@/"); at != absent && text[at] == '@') {
        if (const auto colon = text.find(':'); colon < at)
            settings["password"] = url_decoded(text.substr(colon + 1, at - colon - 1));
        text.remove_prefix(at + 1);
    }
    const auto location = text.substr(0, text.find('?'));
    const auto server = location.substr(0, location.find('/'));
    settings["host"] = server;
    settings["dbname"] = location.substr(std::min(server.size() + 1, location.size()));
    for (const auto& parameter : split(text.substr(std::min(location.size() + 1, text.size())), '&')) {
        const auto equals = parameter.find('=');
        if (equals != absent) settings[parameter.substr(0, equals)] = url_decoded(parameter.substr(equals + 1));
    }
    return settings;
}

/// Comments nest in PostgreSQL.
std::size_t block_comment_length(std::string_view text) {
    std::size_t at = 2;
    for (int depth = 1; depth > 0 && at < text.size();) {
        const int change = int{text.substr(at).starts_with("/*")} - int{text.substr(at).starts_with("*/")};
        depth += change;
        at += change != 0 ? 2 : 1;
    }
    return at;
}

/// Of $$text$$ or $tag$text$tag$; zero for anything else, such as $1.
std::size_t dollar_quoted_length(std::string_view text) {
    const auto tag_end = text.find('$', 1);
    if (!text.starts_with('$') || tag_end == absent || !is_made_of_names(text.substr(1, tag_end - 1), "")) return 0;
    const auto tag = text.substr(0, tag_end + 1);
    const auto close = text.find(tag, tag.size());
    return close == absent ? text.size() : close + tag.size();
}

std::size_t name_length(std::string_view text) {
    const auto* end = std::ranges::find_if(text, [](char letter) { return !is_name_letter(letter) && letter != '$'; });
    return static_cast<std::size_t>(end - text.begin());
}

/// Whether the engines would differ on where the text or the comment at the start ends.
bool is_ambiguous(std::string_view query) {
    if (!query.starts_with('\'') && !query.starts_with('"')) return query.starts_with('#');
    return quoted_length(query, true, true) != quoted_length(query, false, true);
}

std::string mysql_login(const std::string& url, Secrets& secrets) try {
    const auto address = mysql::parse_url(url);
    secrets.add(address.password);
    const auto safe = [](std::string_view part) { return is_made_of_names(part, "-.:[]") ? part : redacted; };
    return fmt::format("mysql://{}/{}", safe(boost::urls::parse_uri(trim(url))->encoded_host_and_port()),
                       safe(address.database));
} catch (const BadInput&) {
    return fmt::format("mysql://{0}/{0}", redacted);
}

}  // namespace

std::string web_url(const std::string& url, Secrets& secrets) {
    const auto origin = url.substr(0, url.find_first_of("/?#", std::string_view("https://").size()));
    const auto parsed = boost::urls::parse_uri(origin);
    if (!parsed || parsed->encoded_host().empty()) return fmt::format("http://{}", redacted);
    if (parsed->has_userinfo()) {
        secrets.add(parsed->password().empty() ? parsed->user() : parsed->password());
        secrets.add(to_base64(parsed->user() + ':' + parsed->password()));
    }
    const auto rest = url.substr(origin.size());
    return fmt::format("{}://{}{}{}", std::string_view(parsed->scheme()),
                       parsed->has_userinfo() ? fmt::format("{}@", redacted) : "",
                       std::string_view(parsed->encoded_host_and_port()),
                       rest.empty() || rest == "/" ? rest : fmt::format("/{}", redacted));
}

std::string database_login(const std::string& written, Secrets& secrets) {
    if (const auto reference = secret_reference(written)) return *reference;
    const auto login = readable_url(written).value_or(written);
    if (engine_of(login) == DatabaseEngine::mysql) return mysql_login(login, secrets);
    const bool is_url = login.starts_with("postgres://") || login.starts_with("postgresql://");
    auto settings = is_url ? url_settings(login) : keyword_settings(login);
    for (const auto& [name, value] : settings) secrets.add_setting(name, value);
    const auto part = [&](const std::string& name, std::string_view before, std::string_view joiners) {
        const auto& value = settings[name];
        return value.empty() ? "" : fmt::format("{}{}", before, is_made_of_names(value, joiners) ? value : redacted);
    };
    return fmt::format("postgres://{}{}{}", part("host", "", "-.,:[]"), part("port", ":", ","),
                       part("dbname", "/", "-."));
}

std::string redis_login(const std::string& written, Secrets& secrets) try {
    if (const auto reference = secret_reference(written)) return *reference;
    const auto url = readable_url(written).value_or(written);
    const auto address = redis::parse_url(url);
    secrets.add(address.password);
    return fmt::format("{}://{}{}", address.tls ? "rediss" : "redis",
                       std::string_view(boost::urls::parse_uri(url)->encoded_host_and_port()),
                       address.database ? fmt::format("/{}", *address.database) : "");
} catch (const BadInput&) {
    return fmt::format("{}://{}", written.starts_with("rediss:") ? "rediss" : "redis", redacted);
}

std::string message_part(const std::string& text) {
    if (!carries_message_id({.value = text})) return std::string(redacted);
    return fmt::format("{} {{{{{}}}}}", redacted, message_id_name);
}

std::string recording(const std::string& text) {
    return as_recording(parse_recording(text));
}

std::string Literals::numbered(std::string_view literal, Secrets& secrets) {
    secrets.add_withheld(literal);
    return number_for(literal);
}

std::string Literals::number_for(std::string_view literal) {
    return fmt::format("{}-{}", redacted,
                       numbers_.try_emplace(std::string(literal), numbers_.size() + 1).first->second);
}

std::string Literals::url(const std::string& url, Secrets& secrets) {
    const auto safe = web_url(url, secrets);
    if (safe == url) return url;
    const auto origin = safe.substr(0, safe.find('/', std::string_view("https://").size()));
    secrets.add_withheld(url, origin);
    return fmt::format("{}/{}", origin, number_for(url));
}

std::string Literals::sql(std::string_view query, Secrets& secrets) {
    std::string safe;
    std::string_view previous;
    const auto take = [&](std::size_t length) {
        previous = query.substr(0, length);
        query.remove_prefix(previous.size());
        return previous;
    };
    while (!query.empty()) {
        if (may_be_mysql_ && is_ambiguous(query)) {
            safe += fmt::format("'{}'", numbered(take(query.size()), secrets));
        } else if (may_be_mysql_ && query.starts_with('"')) {
            safe += fmt::format("\"{}\"", numbered(take(quoted_length(query, false, true)), secrets));
        } else if (query.starts_with('`')) {
            safe += take(may_be_mysql_ ? quoted_length(query, false, true) : 1);
        } else if (query.starts_with('\'')) {
            const bool backslashes = previous == "E" || previous == "e";
            safe += fmt::format("'{}'", numbered(take(quoted_length(query, backslashes, true)), secrets));
        } else if (const auto length = dollar_quoted_length(query); length > 0) {
            safe += fmt::format("$${}$$", numbered(take(length), secrets));
        } else if (query.starts_with("--")) {
            safe += fmt::format("-- {}", numbered(take(query.find_first_of("\r\n")), secrets));
        } else if (query.starts_with("/*")) {
            safe += fmt::format("/* {} */", numbered(take(block_comment_length(query)), secrets));
        } else if (query.starts_with('"')) {
            safe += take(quoted_length(query, false, true));
        } else {
            safe += take(is_name_letter(query.front()) ? name_length(query) : 1);
        }
    }
    return safe;
}

std::string Literals::promql(std::string_view query, Secrets& secrets) {
    std::string safe;
    for (auto at = query.find_first_of("\"'`#"); at != absent; at = query.find_first_of("\"'`#")) {
        safe += query.substr(0, at);
        query.remove_prefix(at);
        const char mark = query.front();
        const auto literal = query.substr(0, mark == '#' ? query.find('\n') : quoted_length(query, mark != '`', false));
        safe += mark == '#' ? "# " + numbered(literal, secrets)
                            : fmt::format("{0}{1}{0}", mark, numbered(literal, secrets));
        query.remove_prefix(literal.size());
    }
    return safe.append(query);
}

}  // namespace peakproof::withheld
