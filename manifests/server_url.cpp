#include "manifests/server_url.hpp"

#include <algorithm>

#include "manifests/field.hpp"
#include "manifests/names.hpp"
#include "support/text.hpp"

namespace peakproof::manifest {
namespace {

constexpr auto nowhere = std::string_view::npos;

void read_parameters(ServerUrl& address, std::string_view text, std::string_view separators) {
    for (const auto& assignment : pieces(text, separators)) {
        const auto equals = assignment.find('=');
        if (equals == nowhere) continue;
        std::string key(trim(std::string_view(assignment).substr(0, equals)));
        const std::string value(trim(std::string_view(assignment).substr(equals + 1)));
        if (one_of(key, {"mysql:host", "pgsql:host"})) {  // PHP's PDO.
            address.scheme = key.substr(0, key.find(':'));
            key = "host";
        }
        if (one_of(key, {"host", "server", "data source"}))
            address.host = host_in(value.starts_with("tcp:") ? value.substr(4) : value);
        if (key == "port") address.port = value;
        if (one_of(key, {"user", "username", "user id", "uid"})) address.user = value;
        if (one_of(key, {"password", "pwd"})) address.password = value;
        if (one_of(key, {"dbname", "database", "initial catalog"})) address.database = value;
        address.parameters[key] = value;
    }
}

// The "@" that ends the login. One in the query does not count, unless the "?" itself is part of a password.
std::size_t end_of_login(std::string_view rest) {
    const auto before_query = rest.substr(0, rest.find('?'));
    if (const auto at = before_query.rfind('@'); at != nowhere) return at;
    const auto authority = before_query.substr(0, before_query.find_first_of("/,;"));
    const auto colon = authority.find(':');
    return colon != nowhere && !whole_number(authority.substr(colon + 1)) ? rest.rfind('@') : nowhere;
}

ServerUrl parse_url(std::string_view scheme, std::string_view rest) {
    ServerUrl address{.scheme = lower(scheme)};
    if (const auto at = end_of_login(rest); at != nowhere) {
        const auto login = rest.substr(0, at);
        address.user = lower(login.substr(0, login.find(':')));
        if (login.contains(':')) address.password = login.substr(login.find(':') + 1);
        rest.remove_prefix(at + 1);
    }
    const auto location = rest.substr(0, rest.find_first_of("?;"));
    const auto server = location.starts_with("tcp(") ? location.substr(4, location.find(')') - 4) : location;
    address.host = host_in(server);
    address.port = port_in(server);
    if (location.contains('/')) address.database = lower(location.substr(location.find('/') + 1));
    read_parameters(address, rest.substr(location.size()), "?&;");
    return address;
}

}  // namespace

bool ServerUrl::is_sql() const {
    const Name name(scheme);
    return scheme.empty() || name.is({"ecto", "trilogy", "pg", "pgx", "psql"}) ||
           name.contains({"postg", "pgsql", "mysql", "mariadb", "sqlserver", "mssql", "cockroach", "yugabyte"});
}

std::optional<ServerUrl> parse_address(std::string_view text) {
    text = trim(text);
    if (const auto mark = text.find("://"); mark != nowhere && text.find_first_of(" =\n\"@/") > mark)
        return parse_url(text.substr(0, mark), text.substr(mark + 3));
    if (const auto mark = text.find("@tcp("); mark != nowhere && text.find_first_of(" \n") > mark)
        return parse_url("mysql", text);  // Go's user:password@tcp(host:port)/database
    ServerUrl address;
    read_parameters(address, text, text.contains(';') ? ";" : " ");
    const auto& given = address.parameters;
    const bool has_server = given.contains("host") || given.contains("server") || given.contains("data source");
    return has_server && !address.database.empty() ? std::optional(address) : std::nullopt;
}

std::string host_in(std::string_view text) {
    if (text.substr(0, text.find('/')).contains('@')) return {};
    auto host = lower(trim(text.substr(0, text.find_first_of(":,/"))));
    return host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == nowhere ? host : "";
}

std::string port_in(std::string_view text) {
    const auto first = text.substr(0, text.find_first_of(",/"));
    const auto port = first.contains(':') ? trim(first.substr(first.find(':') + 1)) : "";
    return whole_number(port) ? std::string(port) : "";
}

}  // namespace peakproof::manifest
