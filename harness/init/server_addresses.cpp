#include "harness/init/server_addresses.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "manifests/names.hpp"
#include "manifests/server_url.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using manifest::Name;
using manifest::one_of;
using manifest::Variable;
using Form = ServerAddress::Form;

enum class Role { none, user, password, database, port, encryption, protocol };

std::string text_of(const Variable& variable) {
    return std::string(trim(variable.whole().value_or("")));
}

bool is_switch(const Variable& variable) {
    return one_of(manifest::lower(text_of(variable)), {"true", "false", "yes", "no", "on", "off"});
}

std::string letters_of(std::string_view name) {
    return fmt::to_string(fmt::join(manifest::pieces(name, "_-. /:"), ""));
}

/// "db" for DB_HOST. Unset for a name that is not a host's.
std::optional<std::string> stem_of(std::string_view name) {
    const auto letters = letters_of(name);
    for (const std::string_view ending : {"host", "hosts", "hostname", "hostaddr", "server", "servers", "addr",
                                          "address", "endpoint", "broker", "brokers", "brokerlist"}) {
        if (letters.ends_with(ending)) return letters.substr(0, letters.size() - ending.size());
    }
    return {};
}

bool is_other_sql(std::string_view text) {
    return Name(text).contains({"mysql", "maria", "mssql", "sqlserver", "oracle", "mongo"});
}

std::optional<ServerKind> kind_by_name(std::string_view text) {
    const Name name(text);
    if (name.contains({"sentinel", "schemaregistry", "zookeeper", "exporter", "kafkarest", "kafkaconnecthost"}))
        return {};
    if (name.contains({"redis", "valkey"})) return ServerKind::redis;
    if (name.contains({"kafka", "bootstrapservers"})) return ServerKind::kafka;
    if (!name.is_about_sql() && !name.starts_with({"pg", "dbhost", "dbport", "dbuser", "dbpass", "dbname"})) return {};
    return is_other_sql(text) ? ServerKind::other_sql : ServerKind::postgres;
}

std::optional<ServerKind> kind_by_port(std::string_view port) {
    if (one_of(port, {"5432", "6432"})) return ServerKind::postgres;
    if (one_of(port, {"6379", "6380"})) return ServerKind::redis;
    if (port == "9092") return ServerKind::kafka;
    if (one_of(port, {"3306", "1433", "1521", "27017"})) return ServerKind::other_sql;
    return {};
}

std::optional<ServerKind> kind_of_url(const manifest::ServerUrl& url) {
    if (one_of(url.scheme, {"redis", "rediss", "valkey", "valkeys"})) return ServerKind::redis;
    if (one_of(url.scheme, {"kafka", "plaintext", "ssl", "sasl_ssl", "sasl_plaintext"})) return ServerKind::kafka;
    if (!url.is_sql()) return {};
    // SQL Server's connection strings say Server=, and Npgsql's Host=.
    const bool is_other = url.scheme.empty()
                              ? !url.parameters.contains("host") && kind_by_port(url.port) != ServerKind::postgres
                              : is_other_sql(url.scheme);
    return is_other ? ServerKind::other_sql : ServerKind::postgres;
}

// As in DB_ENGINE=django.db.backends.mysql.
bool has_other_driver(const Environment& environment) {
    return std::ranges::any_of(environment | std::views::values, [](const Variable& variable) {
        const Name name(variable.name);
        return name.is_about_sql() && is_other_sql(text_of(variable)) &&
               name.ends_with({"engine", "adapter", "dialect", "driver", "connection", "type", "client", "vendor"});
    });
}

std::string port_beside(const std::string& stem, const Environment& environment) {
    for (const auto& [name, variable] : environment) {
        if (letters_of(name) == stem + "port") return text_of(variable);
    }
    return {};
}

// HOST, HOST:PORT or a list of those, or a value that a Secret hides.
std::optional<ServerAddress> address_by_name(const Variable& variable, const Environment& environment) {
    const auto text = text_of(variable);
    const auto stem = stem_of(variable.name);
    const bool is_url = Name(variable.name).ends_with({"url", "uri", "dsn"});
    const bool is_hidden = !variable.value && !variable.from.kind.empty();
    const auto host = manifest::host_in(text);
    const auto own_port = manifest::port_in(text);
    if (is_hidden ? !stem && !is_url : host.empty() || manifest::whole_number(host) || (!stem && own_port.empty()))
        return {};
    const auto by_port = kind_by_port(own_port.empty() && stem ? port_beside(*stem, environment) : own_port);
    auto kind = by_port ? by_port : kind_by_name(variable.name);
    if (!kind || (!by_port && !stem && !is_url)) return {};
    if (kind == ServerKind::postgres && !by_port && (is_other_sql(host) || has_other_driver(environment)))
        kind = ServerKind::other_sql;
    return ServerAddress{*kind, is_hidden && is_url && kind != ServerKind::kafka ? Form::url : Form::host, &variable,
                         host};
}

std::optional<ServerAddress> address_in(const Variable& variable, const Environment& environment) {
    const auto text = text_of(variable);
    if (text.contains('\n') || is_switch(variable) || Name(variable.name).contains({"listeners"})) return {};
    const auto url = manifest::parse_address(text);
    if (!url) return address_by_name(variable, environment);
    const auto kind = kind_of_url(*url);
    // With no host it is a socket, unless a variable that cannot be read gives one.
    if (!kind || (url->host.empty() && !text.contains("$("))) return {};
    if (kind == ServerKind::kafka && url->scheme != "kafka" && kind_by_name(variable.name) != kind) return {};
    return ServerAddress{*kind, url->scheme.empty() ? Form::keywords : Form::url, &variable, url->host, url->database};
}

Role role_of(const Variable& variable, const ServerAddress& address) {
    const Name name(variable.name);
    const auto stem = stem_of(address.variable->name).value_or("?");
    if (name.ends_with({"securityprotocol"})) return Role::protocol;
    if (name.ends_with({"ssl", "tls", "sasl", "sslmode", "sslenabled", "tlsenabled", "saslenabled", "sslrequired"}))
        return Role::encryption;
    if (name.is({stem + "port", "dbport", "databaseport", "pgport", "postgresport", "redisport"})) return Role::port;
    if (is_switch(variable) || address.kind == ServerKind::kafka) return Role::none;
    if (name.ends_with({"user", "username"})) return Role::user;
    if (name.ends_with({"password", "passwd", "pass", "pwd"})) return Role::password;
    if (name.ends_with({"db", "dbname", "database", "databasename", "dbindex", "dbnumber"}) || name.is({stem + "name"}))
        return Role::database;
    return Role::none;
}

/// How many letters a variable's name shares with an address that it could belong to. Unset if it could not.
std::optional<std::ptrdiff_t> kinship(const Variable& variable, const ServerAddress& address) {
    const auto family = [](std::optional<ServerKind> kind) {
        return kind == ServerKind::other_sql ? ServerKind::postgres : kind;
    };
    const auto own = letters_of(variable.name);
    const auto stem = stem_of(address.variable->name).value_or("");
    if (family(kind_by_name(variable.name)) != family(address.kind) && (stem.empty() || !own.starts_with(stem)))
        return {};
    const auto other = letters_of(address.variable->name);
    return std::ranges::mismatch(own, other).in1 - own.begin();
}

// It goes with the addresses whose names are most like its own.
void attach_companion(const Variable& variable, std::vector<ServerAddress>& addresses) {
    std::optional<std::ptrdiff_t> closest;
    for (const auto& address : addresses) closest = std::max(closest, kinship(variable, address));
    for (auto& address : addresses) {
        if (!closest || kinship(variable, address) != closest) continue;
        address.companions.push_back(&variable);
        if (address.database.empty() && role_of(variable, address) == Role::database)
            address.database = manifest::lower(text_of(variable));
    }
}

bool has_companion(const ServerAddress& address, Role role) {
    return std::ranges::any_of(address.companions,
                               [&](const Variable* variable) { return role_of(*variable, address) == role; });
}

// Such as a pool's size. Those about the old server, and any that could be a secret, are left behind.
std::vector<std::string> lasting_options(std::string_view options, std::string_view separators) {
    std::vector<std::string> kept;
    for (auto& option : manifest::pieces_as_written(options, separators)) {
        const auto name = trim(std::string_view(option).substr(0, option.find('=')));
        const auto value = trim(std::string_view(option).substr(option.find('=') + 1));
        const bool is_about_server = Name(name).starts_with(
            {"ssl", "tls", "user", "host", "server", "port", "db", "database", "channelbinding", "trust", "uid"});
        if (option.contains('=') && !is_about_server && manifest::safe_to_show(name, value) == value)
            kept.push_back(std::move(option));
    }
    return kept;
}

std::string with_query(const std::string& url, const std::vector<std::string>& options) {
    return fmt::format("{}{}{}", url, options.empty() ? "" : "?", fmt::join(options, "&"));
}

std::string throwaway_url(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto text = text_of(*address.variable);
    const auto old = manifest::parse_address(text);
    auto options = lasting_options(text.contains('?') ? text.substr(text.rfind('?') + 1) : "", "&");
    if (address.kind == ServerKind::kafka)
        return fmt::format("{}://{}", old->scheme == "kafka" ? "kafka" : "PLAINTEXT", throwaway_brokers);
    if (address.kind == ServerKind::redis) {
        const auto number = old && old->parameters.contains("db") ? old->parameters.at("db") : address.database;
        return with_query(fmt::format("redis://{}:6379{}", host, manifest::whole_number(number) ? "/" + number : ""),
                          options);
    }
    const auto* likely =
        Name(address.variable->name).contains({"jdbc", "datasource"}) ? "jdbc:postgresql" : "postgresql";
    const auto scheme = old ? old->scheme : likely;
    if (!scheme.starts_with("jdbc:"))
        return with_query(fmt::format("{}://{}:{}@{}/{}", scheme, throwaway_user, throwaway_password, host, database),
                          options);
    if (!has_companion(address, Role::user) || !has_companion(address, Role::password))
        options.push_back(fmt::format("user={}&password={}", throwaway_user, throwaway_password));
    return with_query(fmt::format("{}://{}/{}", scheme, host, database), options);
}

// libpq parts them with blanks, and Npgsql with semicolons.
std::string throwaway_keywords(const std::string& old, const std::string& host, const std::string& database) {
    const std::string_view separator = old.contains(';') ? ";" : " ";
    // A quoted password may hold a separator, and what follows it is no option.
    auto options = lasting_options(old.find_first_of("'\"") == std::string::npos ? old : "", separator);
    options.insert(options.begin(),
                   fmt::format(fmt::runtime(old.contains(';') ? "Host={};Database={};Username={};Password={}"
                                                              : "host={} dbname={} user={} password={}"),
                               host, database, throwaway_user, throwaway_password));
    return fmt::to_string(fmt::join(options, separator));
}

const char* throwaway_port(ServerKind kind) {
    if (kind == ServerKind::kafka) return "9092";
    return kind == ServerKind::redis ? "6379" : "5432";
}

std::string throwaway_address(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto old = text_of(*address.variable);
    if (address.form == Form::url) return throwaway_url(address, host, database);
    if (address.form == Form::keywords) return throwaway_keywords(old, host, database);
    const bool takes_port = address.host.empty()
                                ? !Name(address.variable->name).ends_with({"host", "hostname", "server"})
                                : old.contains(':');
    return takes_port ? host + ":" + throwaway_port(address.kind) : host;
}

// No throwaway server has TLS, and only PostgreSQL has logins.
std::optional<std::string> companion_value(const Variable& variable, const ServerAddress& address,
                                           const std::string& database) {
    const bool has_login = address.kind == ServerKind::postgres;
    switch (role_of(variable, address)) {
        case Role::user:
            return std::string(has_login ? throwaway_user : "");
        case Role::password:
            return std::string(has_login ? throwaway_password : "");
        case Role::database:
            return has_login ? std::optional(database) : std::nullopt;
        case Role::port:
            return throwaway_port(address.kind);
        case Role::encryption:
            if (manifest::whole_number(text_of(variable))) return "0";
            return is_switch(variable) || !has_login ? "false" : "disable";
        case Role::protocol:
            return "PLAINTEXT";
        case Role::none:
            break;
    }
    return {};
}

}  // namespace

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

std::map<std::string, std::string> settings_for_throwaway(const ServerAddress& address, const std::string& host,
                                                          const std::string& database) {
    std::map<std::string, std::string> settings;
    // libpq reads these, whether or not the manifests set them.
    if (address.variable->name == "PGHOST")
        settings = {{"PGUSER", std::string(throwaway_user)},
                    {"PGPASSWORD", std::string(throwaway_password)},
                    {"PGDATABASE", database}};
    // Beside a Service named redis, the kubelet sets REDIS_PORT to a URL unless the container has its own.
    if (const auto& name = address.variable->name; name.ends_with("_HOST") && stem_of(name) == letters_of(host))
        settings[name.substr(0, name.rfind('_')) + "_PORT"] = throwaway_port(address.kind);
    for (const auto* variable : address.companions) {
        if (auto value = companion_value(*variable, address, database)) settings[variable->name] = std::move(*value);
    }
    settings[address.variable->name] = throwaway_address(address, host, database);
    return settings;
}

std::string left_to_tell(const ServerAddress& address, const std::string& database) {
    if (address.kind == ServerKind::kafka) {
        const auto is_login = [](const Variable* variable) {
            return Name(variable->name).contains({"sasl", "ssl", "password"});
        };
        const bool may_log_in = std::ranges::any_of(address.companions, is_login);
        return may_log_in && !has_companion(address, Role::protocol) ? "to use no TLS and no login" : "";
    }
    if (address.kind != ServerKind::postgres || address.form != Form::host || address.variable->name == "PGHOST")
        return {};
    std::vector<std::string> missing;
    if (!has_companion(address, Role::user)) missing.push_back(fmt::format("the user {}", throwaway_user));
    if (!has_companion(address, Role::password)) missing.push_back(fmt::format("the password {}", throwaway_password));
    if (!has_companion(address, Role::database)) missing.push_back("the database " + database);
    return fmt::to_string(fmt::join(missing, ", "));
}

}  // namespace peakproof
