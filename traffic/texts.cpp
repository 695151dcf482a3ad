#include "traffic/texts.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "model/scenario/stored_form.hpp"
#include "support/encoding.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace peakproof::traffic {
namespace {

std::string percent_encoded(std::string_view text, std::string_view kept) {
    std::string encoded;
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        encoded +=
            std::isalnum(code) != 0 || kept.contains(letter) ? std::string(1, letter) : fmt::format("%{:02X}", code);
    }
    return encoded;
}

std::string as_utf8(std::string_view text) {
    return utf8_length(text) == text.size() ? std::string(text) : printable(text);
}

}  // namespace

std::string as_setting(std::string_view text) {
    // A Secret is filled in after $${ has become ${, so that one form cannot stay as it is.
    return escape_placeholders(boost::replace_all_copy(as_utf8(text), "${secret:", "$%7Bsecret:"));
}

std::string as_text(std::string_view text) {
    return as_setting(boost::replace_all_copy(std::string(text), "{{", "{{{{"));
}

std::string as_json_string(std::string_view text) {
    const auto quoted =
        boost::replace_all_copy(json::serialize(json::string(as_utf8(text))), "${secret:", "\\u0024{secret:");
    // A ${ that this string leaves open would run on into the next one, and take a placeholder with it.
    const auto closed = quoted.rfind('}') + 1;
    return as_text(quoted.substr(0, closed) + boost::replace_all_copy(quoted.substr(closed), "${", "\\u0024{"));
}

std::string as_url_part(std::string_view encoded) {
    auto text = percent_encoded(encoded, "-._~%!$&'()*+,;=:@/?[]|");
    if (text.ends_with('$')) text.replace(text.size() - 1, 1, "%24");  // A {{ may follow.
    return text;
}

std::string as_url_value(std::string_view text) {
    return percent_encoded(text, "-._~");
}

std::string_view bare_host(std::string_view authority) {
    authority.remove_prefix(authority.rfind('@') + 1);
    return authority.ends_with(":80") || authority.ends_with(":443") ? authority.substr(0, authority.rfind(':'))
                                                                     : authority;
}

Target split_target(std::string_view url) {
    Target target;
    url = url.substr(0, url.find('#'));
    if (const auto scheme = url.starts_with('/') ? std::string_view::npos : url.find("://");
        scheme != std::string_view::npos) {
        url.remove_prefix(scheme + 3);
        const auto authority = url.substr(0, url.find_first_of("/?"));
        target.host = bare_host(authority);
        url.remove_prefix(authority.size());
    }
    target.path = url.substr(0, url.find('?'));
    target.query = url.substr(std::min(target.path.size() + 1, url.size()));
    if (target.path.empty()) target.path = "/";
    return target;
}

std::vector<Parameter> parameters_of(std::string_view query) {
    std::vector<Parameter> parameters;
    for (const auto part : std::views::split(query, '&')) {
        const std::string_view pair(part);
        const auto name = pair.substr(0, pair.find('='));
        if (!pair.empty())
            parameters.push_back({name, pair.substr(std::min(name.size() + 1, pair.size())), name == pair});
    }
    return parameters;
}

}  // namespace peakproof::traffic
