#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace peakproof::manifest {

/// A URL, a JDBC URL, or a libpq or ADO.NET connection string, in lower case.
struct ServerUrl {
    std::string scheme;  ///< Empty for a connection string.
    std::string host;    ///< Empty where it is a placeholder or a socket.
    std::string port;    ///< Empty where it is not stated.
    std::string user;
    std::string password;
    std::string database;
    std::map<std::string, std::string> parameters;

    bool is_sql() const;
};

/// Unlike a URL parser, this reads addresses that hold placeholders and unescaped passwords.
std::optional<ServerUrl> parse_address(std::string_view text);

/// The first name in "db-1:5432,db-2:5432", or empty if it is no host name.
std::string host_in(std::string_view text);
/// The first port in the same, or empty.
std::string port_in(std::string_view text);

}  // namespace peakproof::manifest
