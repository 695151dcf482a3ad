#pragma once

// A file's text, written so that a scenario takes no part of it for a placeholder.

#include <string>
#include <string_view>
#include <vector>

namespace peakproof::traffic {

/// For a key that takes no `{{…}}`.
std::string as_setting(std::string_view text);
/// For a header or a body, which nothing with `${env:…}` may follow.
std::string as_text(std::string_view text);
/// With its quotes.
std::string as_json_string(std::string_view text);
/// Part of a path or a query that is already percent-encoded, as far as its sender cared to.
std::string as_url_part(std::string_view encoded);
std::string as_url_value(std::string_view text);

struct Target {
    std::string_view host;  ///< Empty unless it was a whole URL. It has no login, and no port of 80 or 443.
    std::string_view path;
    std::string_view query;
};

/// Takes what servers log, which RFC 3986 would often refuse.
Target split_target(std::string_view url);
std::string_view bare_host(std::string_view authority);

struct Parameter {
    std::string_view name, value;  ///< As they were sent.
    bool bare = false;             ///< It had no =.
};

/// Of a query or a form.
std::vector<Parameter> parameters_of(std::string_view query);

}  // namespace peakproof::traffic
