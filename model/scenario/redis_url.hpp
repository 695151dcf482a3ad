#pragma once

#include <cstdint>
#include <string>

namespace peakproof::redis {

struct Url {
    std::string host;
    std::uint16_t port = 6379;
    std::string user;
    std::string password;
};

/// Throws BadInput, without quoting the URL.
Url parse_url(const std::string& url);

}  // namespace peakproof::redis
