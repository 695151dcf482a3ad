#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace peakproof::http {

struct Url {
    bool tls = false;
    std::string host;  ///< An IPv6 address has no brackets here.
    std::uint16_t port = 0;
    std::string authority;    ///< For the Host header.
    std::string target;       ///< Path and query, as written.
    std::string credentials;  ///< "user:password", decoded; empty if there are none.

    std::string server_name() const;  ///< The host in `authority`, which a certificate must name.
};

/// Throws BadInput, without quoting the text: a URL may hold a password.
Url parse_url(std::string_view text);

}  // namespace peakproof::http
