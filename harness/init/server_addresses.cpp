#include "harness/init/server_addresses.hpp"

#include <algorithm>
#include <ranges>

#include "manifests/names.hpp"
#include "manifests/server_kinds.hpp"
#include "manifests/server_url.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using manifest::Name;
using manifest::one_of;
using manifest::Product;
using manifest::Variable;
using Form = ServerAddress::Form;
using Role = Companion::Role;

/// "db" for DB_HOST. Unset for a name that is not a host's.
std::optional<std::string> stem_of(std::string_view name) {
    const auto letters = Name(name).joined();
    for (const std::string_view ending : {"host", "hosts", "hostname", "hostaddr", "server", "servers", "addr",
                                          "address", "endpoint", "broker", "brokers", "brokerlist"}) {
        if (letters.ends_with(ending)) return letters.substr(0, letters.size() - ending.size());
    }
    return {};
}

std::optional<ServerKind> kind_of(Product product) {
    if (product == Product::none) return {};
    if (product == Product::postgres || product == Product::pgbouncer) return ServerKind::postgres;
    if (manifest::is_mysql(product)) return ServerKind::mysql;
    return product == Product::redis ? ServerKind::redis : ServerKind::other;
}

// A database of no stated make counts as PostgreSQL.
std::optional<ServerKind> kind_by_name(std::string_view text) {
    const Name name(text);
    if (name.contains({"sentinel", "schemaregistry", "zookeeper", "exporter", "kafkarest", "kafkaconnecthost"}))
        return {};
    if (name.contains({"redis", "valkey"})) return ServerKind::redis;
    if (name.contains({"kafka", "bootstrapservers"})) return ServerKind::kafka;
    if (!name.is_about_sql() && !name.is({"dsn"}) &&
        !name.starts_with({"pg", "dbhost", "dbport", "dbuser", "dbpass", "dbname"}))
        return {};
    return kind_of(manifest::product_named(text)).value_or(ServerKind::postgres);
}

std::optional<ServerKind> kind_by_port(const std::string& port) {
    if (port == "9092") return ServerKind::kafka;
    if (port == "6380") return ServerKind::redis;  // With TLS.
    return kind_of(manifest::product_at({.port = port}));
}

std::optional<ServerKind> kind_of_url(const manifest::ServerUrl& url) {
    if (one_of(url.scheme, {"kafka", "plaintext", "ssl", "sasl_ssl", "sasl_plaintext"})) return ServerKind::kafka;
    if (one_of(url.scheme, {"tcp", "tls"}))
        return kind_by_port(url.port) == ServerKind::redis ? std::optional(ServerKind::redis) : std::nullopt;
    if (url.scheme == "valkeys") return ServerKind::redis;
    if (!url.scheme.empty()) return kind_of(manifest::product_at(url));
    if (const auto by_port = kind_by_port(url.port)) return by_port;
    // SQL Server's connection strings say Server=, and Npgsql's Host=.
    return url.parameters.contains("host") ? ServerKind::postgres : ServerKind::other;
}

// Keycloak's KC_DB=postgres does, whereas POSTGRES_DB=postgres names a database.
bool names_driver(const Variable& variable) {
    const Name name(variable.name);
    if (name.ends_with({"engine", "adapter", "dialect", "driver", "connection", "type", "client", "vendor"}))
        return true;
    return name.ends_with({"db"}) && !name.starts_with({"pg", "db"}) &&
           manifest::product_named(variable.name) == Product::none &&
           one_of(given_text(variable), {"postgres", "mysql", "mariadb", "mssql", "oracle"});
}

// As in DB_ENGINE=django.db.backends.mysql, or `type: postgres` above a file's `host`.
std::optional<ServerKind> kind_by_driver(const Variable& address, const Environment& environment) {
    for (const auto& [key, variable] : environment) {
        const Name name(key);
        if (!names_driver(variable)) continue;
        const bool is_related =
            !address.file_name.empty() || (name.is_about_sql() && kind_by_name(address.name) == ServerKind::postgres);
        const auto kind = kind_of(manifest::product_named(given_text(variable)));
        if (is_related && kind) return kind;
    }
    return {};
}

// Where its own name says only that it is a database.
ServerKind likeliest_database(const Variable& variable, const std::string& host, const Environment& environment) {
    auto hints = host + " " + variable.from.name + " " + variable.from.key;
    if (manifest::product_named(variable.name + " " + hints) == Product::postgres) return ServerKind::postgres;
    if (const auto hinted = kind_of(manifest::product_named(hints)); hinted && hinted != ServerKind::redis)
        return *hinted;
    const auto is_for_mysql = [](const std::string& name) { return manifest::is_mysql(manifest::product_named(name)); };
    const bool is_only_mysql =
        std::ranges::any_of(environment | std::views::keys, is_for_mysql) && !variable.name.starts_with("PG");
    return is_only_mysql ? ServerKind::mysql : ServerKind::postgres;
}

std::string port_beside(const std::string& stem, const Environment& environment) {
    for (const auto& [name, variable] : environment) {
        if (Name(name).is({stem + "port"})) return given_text(variable);
    }
    return {};
}

// HOST, HOST:PORT or a list of those, or a value that a Secret hides.
std::optional<ServerAddress> address_by_name(const Variable& variable, const Environment& environment) {
    const auto text = given_text(variable);
    const auto stem = stem_of(variable.name);
    const bool is_url = Name(variable.name).ends_with({"url", "uri", "dsn"});
    const bool is_hidden = !variable.value && !variable.from.kind.empty();
    const auto host = manifest::host_in(text);
    const auto own_port = manifest::port_in(text);
    if (is_hidden ? !stem && !is_url : host.empty() || manifest::whole_number(host) || (!stem && own_port.empty()))
        return {};
    auto kind = kind_by_port(own_port.empty() && stem ? port_beside(*stem, environment) : own_port);
    if (!kind && !stem && !is_url) return {};
    if (!kind) kind = kind_by_driver(variable, environment);
    if (!kind) {
        kind = kind_by_name(variable.name);
        if (kind == ServerKind::postgres) kind = likeliest_database(variable, host, environment);
    }
    if (!kind) return {};
    return ServerAddress{*kind, is_hidden && is_url && kind != ServerKind::kafka ? Form::url : Form::host, &variable,
                         host};
}

std::optional<ServerAddress> address_in(const Variable& variable, const Environment& environment) {
    const auto text = given_text(variable);
    if (text.contains('\n') || is_switch(variable) || Name(variable.name).contains({"listen", "bind", "advertise"}))
        return {};
    const auto url = manifest::parse_address(text);
    if (!url) return address_by_name(variable, environment);
    const auto kind = kind_of_url(*url);
    // With no host it is a socket, unless a variable that cannot be read gives one.
    if (!kind || (url->host.empty() && !text.contains("$("))) return {};
    if (kind == ServerKind::kafka && url->scheme != "kafka" && kind_by_name(variable.name) != kind) return {};
    const bool is_keywords = !text.contains("://") && !text.contains("tcp(");
    return ServerAddress{*kind, is_keywords ? Form::keywords : Form::url, &variable, url->host, url->database};
}

Role role_of(const Variable& variable, const ServerAddress& address) {
    const Name name(variable.name);
    const auto stem = stem_of(address.variable->name).value_or("?");
    if (name.ends_with({"securityprotocol"})) return Role::protocol;
    if (name.ends_with({"ssl", "tls", "sasl", "sslmode", "sslenabled", "tlsenabled", "saslenabled", "sslrequired"}))
        return Role::encryption;
    if (const auto text = given_text(variable); name.ends_with({"options", "args", "params", "parameters", "query"}) &&
                                                text.contains('=') && !text.contains(' ') &&
                                                Name(text).contains({"ssl", "tls"}))
        return Role::encryption;
    if (name.is({stem + "port", "dbport", "databaseport", "pgport", "postgresport", "mysqlport", "redisport"}))
        return Role::port;
    if (is_switch(variable) || names_driver(variable) || address.kind == ServerKind::kafka) return Role::none;
    if (name.ends_with({"user", "username"})) return Role::user;
    if (name.ends_with({"password", "passwd", "pass", "pwd"})) return Role::password;
    if (name.ends_with({"db", "dbname", "database", "databasename", "dbindex", "dbnumber"}) || name.is({stem + "name"}))
        return Role::database;
    return Role::none;
}

/// How many letters a variable's name shares with an address that it could belong to. Unset if it could not.
std::optional<std::ptrdiff_t> kinship(const Variable& variable, const ServerAddress& address) {
    const auto family = [](std::optional<ServerKind> kind) {
        return kind == ServerKind::other || kind == ServerKind::mysql ? ServerKind::postgres : kind;
    };
    const auto own = Name(variable.name).joined();
    const auto stem = stem_of(address.variable->name).value_or("");
    const bool is_same_family = family(kind_by_name(variable.name)) == family(address.kind) &&
                                (address.kind != ServerKind::other || kind_by_name(address.variable->name));
    if (!is_same_family && (stem.empty() || !own.starts_with(stem))) return {};
    const auto other = Name(address.variable->name).joined();
    return std::ranges::mismatch(own, other).in1 - own.begin();
}

// It goes with the addresses whose names are most like its own.
void attach_companion(const Variable& variable, std::vector<ServerAddress>& addresses) {
    std::optional<std::ptrdiff_t> closest;
    for (const auto& address : addresses) closest = std::max(closest, kinship(variable, address));
    for (auto& address : addresses) {
        if (!closest || kinship(variable, address) != closest) continue;
        const auto role = role_of(variable, address);
        address.companions.push_back({&variable, role});
        if (address.database.empty() && role == Role::database)
            address.database = manifest::lower(given_text(variable));
    }
}

}  // namespace

bool ServerAddress::has(Companion::Role role) const {
    return std::ranges::contains(companions, role, &Companion::role);
}

std::string given_text(const Variable& variable) {
    return std::string(trim(variable.whole().value_or("")));
}

bool is_switch(const Variable& variable) {
    return one_of(manifest::lower(given_text(variable)), {"true", "false", "yes", "no", "on", "off"});
}

std::vector<ServerAddress> server_addresses(const Environment& environment) {
    std::vector<ServerAddress> addresses;
    std::vector<const Variable*> others;
    for (const auto& [name, variable] : environment) {
        if (auto address = address_in(variable, environment)) {
            addresses.push_back(std::move(*address));
        } else {
            others.push_back(&variable);
        }
    }
    for (const auto* variable : others) attach_companion(*variable, addresses);
    return addresses;
}

}  // namespace peakproof
