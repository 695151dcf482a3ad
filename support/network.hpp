#pragma once

#include <string>

#include <netdb.h>

#include "support/releaser.hpp"

namespace peakproof {

/// The TCP addresses of a host, as a linked list; null if it has none. `flags` are getaddrinfo's.
inline Owned<addrinfo, ::freeaddrinfo> look_up(const std::string& host, const std::string& port, int flags = 0) {
    const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) return nullptr;
    return Owned<addrinfo, ::freeaddrinfo>(found);
}

/// As a URL writes it: an IPv6 address goes in brackets.
inline std::string url_host(const std::string& host) {
    return host.contains(':') ? "[" + host + "]" : host;
}

}  // namespace peakproof
