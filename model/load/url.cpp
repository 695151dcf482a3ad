#include "model/load/url.hpp"

#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>

#include "support/error.hpp"

namespace peakproof::http {

Url parse_url(std::string_view text) {
    using boost::urls::scheme;
    // Only the origin is parsed: the rest may hold placeholders, and characters that servers take although RFC 3986
    // does not.
    text = text.substr(0, text.find('#'));
    const auto origin = text.substr(0, text.find_first_of("/?", std::string_view("https://").size()));
    const auto parsed = boost::urls::parse_uri(origin);
    if (!parsed || (parsed->scheme_id() != scheme::http && parsed->scheme_id() != scheme::https) ||
        parsed->encoded_host().empty()) {
        throw BadInput("expected a URL such as http://service:8080/path");
    }
    if (parsed->has_port() && parsed->port_number() == 0) throw BadInput("the URL's port must be from 1 to 65535");

    Url url{.tls = parsed->scheme_id() == scheme::https, .host = parsed->host_address()};
    url.port = parsed->has_port() ? parsed->port_number() : boost::urls::default_port(parsed->scheme_id());
    url.authority = std::string_view(parsed->encoded_host_and_port());
    url.target = text.substr(origin.size());
    if (!url.target.starts_with('/')) url.target.insert(0, "/");
    if (parsed->has_userinfo()) url.credentials = parsed->user() + ':' + parsed->password();
    return url;
}

std::string Url::server_name() const {
    const auto parsed = boost::urls::parse_authority(authority);
    return parsed ? parsed->host_address() : host;
}

}  // namespace peakproof::http
