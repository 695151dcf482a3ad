#include "harness/init/throwaway_settings.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "manifests/names.hpp"
#include "manifests/server_url.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using manifest::Name;
using manifest::Variable;
using SettingChanges = std::map<std::string, std::string>;

// Such as a pool's size. Those about the old server, and any that could be a secret, are left behind.
std::vector<std::string> lasting_options(std::string_view options, std::string_view separators) {
    std::vector<std::string> kept;
    for (auto& option : manifest::pieces_as_written(options, separators)) {
        const auto name = trim(std::string_view(option).substr(0, option.find('=')));
        const auto value = trim(std::string_view(option).substr(option.find('=') + 1));
        const bool is_about_server = Name(name).contains({"ssl", "tls"}) ||
                                     Name(name).starts_with({"user", "host", "server", "port", "db", "database",
                                                             "channelbinding", "trust", "uid", "verify"});
        const bool is_plain = manifest::safe_to_show(name, value) == value || Name(name).is({"charset", "collation"});
        if (option.contains('=') && !is_about_server && is_plain) kept.push_back(std::move(option));
    }
    return kept;
}

std::string with_query(const std::string& url, const std::vector<std::string>& options) {
    return fmt::format("{}{}{}", url, options.empty() ? "" : "?", fmt::join(options, "&"));
}

std::vector<std::string> options_of_url(const std::string& url) {
    return lasting_options(url.contains('?') ? url.substr(url.rfind('?') + 1) : "", "&");
}

std::string redis_url(const ServerAddress& address, const std::string& host) {
    const auto text = given_text(*address.variable);
    const auto old = manifest::parse_address(text).value_or(manifest::ServerUrl());
    const auto number = old.parameters.contains("db") ? old.parameters.at("db") : address.database;
    const auto* scheme = manifest::one_of(old.scheme, {"tcp", "tls"}) ? "tcp" : "redis";
    return with_query(fmt::format("{}://{}:6379{}", scheme, host, manifest::whole_number(number) ? "/" + number : ""),
                      options_of_url(text));
}

std::string database_url(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto text = given_text(*address.variable);
    const auto old = manifest::parse_address(text);
    const bool is_mysql = address.kind == ServerKind::mysql;
    auto options = options_of_url(text);
    const auto login = fmt::format("{}:{}", throwaway_user, throwaway_password);
    if (text.contains("tcp("))  // Go's driver for MySQL, which some programs give a scheme.
        return with_query(
            fmt::format("{}{}@tcp({}:3306)/{}", text.starts_with("mysql://") ? "mysql://" : "", login, host, database),
            options);
    const auto likely =
        fmt::format("{}{}", Name(address.variable->name).contains({"jdbc", "datasource"}) ? "jdbc:" : "",
                    is_mysql ? "mysql" : "postgresql");
    const auto scheme = old ? old->scheme : likely;
    if (scheme.starts_with("jdbc:")) {
        if (!address.has(Companion::Role::user) || !address.has(Companion::Role::password))
            options.push_back(fmt::format("user={}&password={}", throwaway_user, throwaway_password));
        return with_query(fmt::format("{}://{}/{}", scheme, host, database), options);
    }
    // Go's lib/pq demands TLS unless told otherwise. Some other drivers refuse the option, and need none.
    const bool may_demand_tls = !old || scheme == "postgres" || old->parameters.contains("sslmode");
    if (!is_mysql && may_demand_tls && manifest::one_of(scheme, {"postgres", "postgresql"}))
        options.emplace_back("sslmode=disable");
    return with_query(fmt::format("{}://{}@{}/{}", scheme, login, host, database), options);
}

// libpq parts them with blanks, and ADO.NET and PDO with semicolons.
std::string throwaway_keywords(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto old = given_text(*address.variable);
    for (const std::string_view driver : {"mysql:", "pgsql:"}) {
        if (old.starts_with(driver)) return fmt::format("{}host={};dbname={}", driver, host, database);
    }
    const std::string_view separator = old.contains(';') ? ";" : " ";
    const auto* form = address.kind == ServerKind::mysql ? "Server={};Database={};User ID={};Password={}"
                       : old.contains(';')               ? "Host={};Database={};Username={};Password={}"
                                                         : "host={} dbname={} user={} password={} sslmode=disable";
    // A quoted password may hold a separator, and what follows it is no option.
    auto options = lasting_options(old.find_first_of("'\"") == std::string::npos ? old : "", separator);
    options.insert(options.begin(),
                   fmt::format(fmt::runtime(form), host, database, throwaway_user, throwaway_password));
    return fmt::to_string(fmt::join(options, separator));
}

std::string throwaway_address(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto old = given_text(*address.variable);
    if (address.form == ServerAddress::Form::keywords) return throwaway_keywords(address, host, database);
    if (address.form == ServerAddress::Form::url) {
        if (address.kind == ServerKind::kafka)
            return fmt::format("{}://{}", old.starts_with("kafka:") ? "kafka" : "PLAINTEXT", throwaway_brokers);
        return address.kind == ServerKind::redis ? redis_url(address, host) : database_url(address, host, database);
    }
    const bool takes_port = address.host.empty()
                                ? !Name(address.variable->name).ends_with({"host", "hostname", "server"})
                                : old.contains(':');
    return takes_port ? host + ":" + throwaway_port(address.kind) : host;
}

// In the words that the setting takes: a number, a mode, or else a switch, which also stands for a map of options.
std::string without_encryption(const Variable& variable, ServerKind kind) {
    const auto old = manifest::lower(given_text(variable));
    if (manifest::whole_number(old)) return "0";
    if (old.contains('=')) {
        const auto lead = old.find_first_of("?&") == 0 ? old.substr(0, 1) : "";
        auto options = lasting_options(given_text(variable), "?&");
        if (old.contains("sslmode=")) options.emplace_back("sslmode=disable");
        return fmt::format("{}{}", lead, fmt::join(options, "&"));
    }
    if (is_switch(variable) || !is_database(kind)) return "false";
    if (manifest::one_of(old, {"required", "preferred", "disabled", "verify_ca", "verify_identity"}))
        return "PREFERRED";
    const bool is_mode = Name(variable.name).ends_with({"mode"}) ||
                         manifest::one_of(old, {"require", "prefer", "allow", "disable", "verify-ca", "verify-full"});
    return is_mode ? "disable" : "false";
}

// No throwaway server demands TLS, and only databases have logins.
std::optional<std::string> companion_value(const Companion& companion, ServerKind kind, const std::string& database) {
    const bool has_login = is_database(kind);
    switch (companion.role) {
        case Companion::Role::user:
            return std::string(has_login ? throwaway_user : "");
        case Companion::Role::password:
            return std::string(has_login ? throwaway_password : "");
        case Companion::Role::database:
            return has_login ? std::optional(database) : std::nullopt;
        case Companion::Role::port:
            return throwaway_port(kind);
        case Companion::Role::encryption:
            return without_encryption(*companion.variable, kind);
        case Companion::Role::protocol:
            return "PLAINTEXT";
        case Companion::Role::none:
            break;
    }
    return {};
}

// What the container may get from a Secret that is out of sight, under the names that are usual beside X_HOST.
SettingChanges usual_variables(const ServerAddress& address, const std::string& host, const std::string& database) {
    const auto& name = address.variable->name;
    SettingChanges settings;
    if (name != "PGHOST" && !name.ends_with("_HOST")) return settings;
    const auto prefix = name.substr(0, name.rfind("HOST"));
    // Beside a Service named redis, the kubelet sets REDIS_PORT to a URL unless the container has its own.
    if (name != "PGHOST" && Name(prefix).joined() == Name(host).joined())
        settings[prefix + "PORT"] = throwaway_port(address.kind);
    if (!is_database(address.kind) || address.form != ServerAddress::Form::host) return settings;
    const auto* database_key = prefix == "POSTGRES_"                        ? "DB"
                               : manifest::one_of(prefix, {"PG", "MYSQL_"}) ? "DATABASE"
                                                                            : "NAME";
    const bool is_libpq = name == "PGHOST";
    if (is_libpq || !address.has(Companion::Role::user)) settings[prefix + "USER"] = throwaway_user;
    if (is_libpq || !address.has(Companion::Role::password)) settings[prefix + "PASSWORD"] = throwaway_password;
    if (is_libpq || !address.has(Companion::Role::database)) settings[prefix + database_key] = database;
    return settings;
}

}  // namespace

std::string throwaway_port(ServerKind kind) {
    if (is_database(kind)) return kind == ServerKind::mysql ? "3306" : "5432";
    return kind == ServerKind::redis ? "6379" : "9092";
}

SettingChanges settings_for_throwaway(const ServerAddress& address, const std::string& host,
                                      const std::string& database) {
    auto settings = usual_variables(address, host, database);
    for (const auto& companion : address.companions) {
        if (auto value = companion_value(companion, address.kind, database))
            settings[companion.variable->name] = std::move(*value);
    }
    settings[address.variable->name] = throwaway_address(address, host, database);
    return settings;
}

std::string left_to_tell(const ServerAddress& address, const std::string& database) {
    if (address.kind == ServerKind::kafka) {
        const auto is_login = [](const Companion& companion) {
            return Name(companion.variable->name).contains({"sasl", "ssl", "password"});
        };
        const bool may_log_in = std::ranges::any_of(address.companions, is_login);
        return may_log_in && !address.has(Companion::Role::protocol) ? "to use no TLS and no login" : "";
    }
    if (!is_database(address.kind) || address.form != ServerAddress::Form::host || address.variable->name == "PGHOST")
        return {};
    std::vector<std::string> missing;
    if (!address.has(Companion::Role::user)) missing.push_back(fmt::format("the user {}", throwaway_user));
    if (!address.has(Companion::Role::password)) missing.push_back(fmt::format("the password {}", throwaway_password));
    if (!address.has(Companion::Role::database)) missing.push_back("the database " + database);
    return fmt::to_string(fmt::join(missing, ", "));
}

}  // namespace peakproof
