#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace peakproof::redis {

struct Url {
    std::string host;
    std::uint16_t port = 6379;
    std::string user;
    std::string password;
    std::optional<std::int32_t> database;
};

/// Throws BadInput, without quoting the URL.
Url parse_url(const std::string& url);

/// Throws BadInput if that is no number of a database, or the URL names another.
std::string with_database(const std::string& url, const std::string& number);

}  // namespace peakproof::redis
