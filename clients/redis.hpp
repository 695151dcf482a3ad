#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis names it.

namespace peakproof::redis {

struct Address {
    std::string host;
    std::uint16_t port = 6379;
    std::string user;
    std::string password;
};

/// Throws BadInput, without quoting the URL.
Address parse_url(const std::string& url);

/// No call waits longer than two seconds. After an exception, make a new one.
class Connection {
public:
    explicit Connection(const Address& address);

    /// The fields of INFO's default sections.
    std::map<std::string, std::string> info();

private:
    std::string text_of(void* answer) const;

    std::string host_;
    std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace peakproof::redis
