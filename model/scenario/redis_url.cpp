#include "model/scenario/redis_url.hpp"

#include <boost/url/parse.hpp>

#include "support/error.hpp"

namespace peakproof::redis {

Url parse_url(const std::string& url) {
    if (url.starts_with("rediss:")) throw BadInput("Redis over TLS is not supported");
    const auto parsed = boost::urls::parse_uri(url);
    // A lone word before the @ may be a password, and a bare / or # in one spills it into the path.
    if (!parsed || parsed->scheme() != "redis" || parsed->host().empty() ||
        parsed->has_userinfo() != parsed->has_password() || parsed->has_query() || parsed->has_fragment() ||
        parsed->path().contains('@') || (parsed->has_port() && parsed->port_number() == 0)) {
        throw BadInput(
            "expected a Redis URL such as redis://host:6379 or redis://:password@host, with any @, / or % in the "
            "password percent-encoded");
    }
    Url address{.host = parsed->host_address(), .user = parsed->user(), .password = parsed->password()};
    if (parsed->has_port()) address.port = parsed->port_number();
    return address;
}

}  // namespace peakproof::redis
