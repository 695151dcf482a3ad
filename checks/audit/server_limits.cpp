#include "checks/audit/server_limits.hpp"

#include <algorithm>
#include <array>

#include "checks/audit/settings.hpp"
#include "manifests/file_settings.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

constexpr std::int64_t postgres_default_connections = 100;
constexpr std::int64_t default_superuser_reserve = 3;
constexpr std::int64_t mysql_default_connections = 151;  // MariaDB's too.
// Azure's flexible server keeps these for replication and monitoring.
constexpr std::int64_t azure_reserve = 15;
// rds.rds_reserved_connections, on top of PostgreSQL's own.
constexpr std::int64_t rds_reserve = 4;

Figure default_of(std::int64_t value, std::string note, const yaml::Location& where) {
    return {value, Origin::by_default, std::move(note), where};
}

Figure mysql_reserve(const yaml::Location& where) {
    return default_of(0, "an administrator's slot is extra", where);
}

/// `setting` looks a parameter up, and takes the default to use.
Budget limits_from(const auto& setting) {
    Budget budget{.max_connections = setting("max_connections", postgres_default_connections),
                  .reserved = setting("superuser_reserved_connections", default_superuser_reserve),
                  .product = Product::postgres};
    if (const auto second = setting("reserved_connections", 0); second.origin == Origin::stated) {
        budget.reserved.value = plus(budget.reserved.value, second.value);
        budget.reserved.note += " + reserved_connections";
    }
    return budget;
}

// As in ALTER SYSTEM SET, a line that a script appends to the configuration, or initdb's own arguments.
std::string script_that_sets_limit(const Container& server) {
    const auto sets_it = [](const Variable& text) {
        return std::ranges::any_of(pieces(text.value.value_or(""), "\n"), [](const std::string& line) {
            const auto code = trim(line);
            return !code.starts_with('#') && !code.starts_with("-- ") && code.contains("max_connections") &&
                   !code.contains("show ");
        });
    };
    for (const auto& file : server.files) {
        if ((file.name.ends_with(".sql") || file.name.ends_with(".sh")) && sets_it(file)) return file.name;
    }
    const auto* arguments = variable_ending(server, {"initdbargs"});
    return arguments != nullptr && sets_it(*arguments) ? arguments->name : "";
}

Figure default_limit(const Container& server, std::int64_t usual) {
    if (!server.unread_files.empty()) return {.note = "a mounted file may set it", .where = server.where};
    if (const auto script = script_that_sets_limit(server); !script.empty())
        return {.note = script + " may set it", .where = server.where};
    if (server.program().starts_with("timescaledb"))
        return {.note = "timescaledb-tune sets it by the memory, from 25 to 100", .where = server.where};
    if (!is_stock_server(server))
        return {.note = "its image is not the makers' own, and may change the default of " + shown(usual),
                .where = server.where};
    return default_of(usual, "max_connections", server.where);
}

// The official image reads only the file in its data directory, unless it is told of another.
bool reads_its_files(const Container& server) {
    return server.program().starts_with("postgresql") || std::ranges::any_of(server.words, [](const std::string& word) {
               return Name(word).contains({"configfile"});
           });
}

Budget postgres_container_limits(const Container& given) {
    auto server = given;
    if (const auto* flags = variable_ending(given, {"postgresqlextraflags"}))
        server.words.append_range(pieces(flags->value.value_or(""), " \n"));
    return limits_from([&](const std::string& key, std::int64_t fallback) {
        const bool is_limit = key == "max_connections";
        if (const auto setting = server.server_setting(key)) {
            auto figure = figure_from(filled_in(*setting, server, true));
            if (!is_limit || !exceeds(figure.value, fallback) || setting->file_name.empty() || reads_its_files(server))
                return figure;
            return Figure{.note = "a mounted file raises it, and no config_file argument has the server read that",
                          .where = figure.where};
        }
        if (!is_limit) return default_of(fallback, key, server.where);
        // Bitnami's and Red Hat's images read this. The official one has no such variable.
        const auto* variable = variable_ending(server, {"postgresqlmaxconnections"});
        return variable != nullptr && server.program().starts_with("postgresql") ? figure_from(*variable)
                                                                                 : default_limit(server, fallback);
    });
}

// The server takes "-" for "_", and reads only some sections.
const Variable* in_option_files(const std::vector<Variable>& settings, std::string_view key) {
    for (const auto& setting : settings | std::views::reverse) {
        const auto dot = setting.name.rfind('.');
        if (dot == std::string::npos || !Name(setting.name.substr(dot + 1)).is({key})) continue;
        const Name section(setting.name.substr(0, dot));
        if (section.has_word({"mysqld", "server", "mariadb", "mariadbd", "galera"}) &&
            !section.has_word({"client", "safe"}))
            return &setting;
    }
    return nullptr;
}

bool is_read_by_mysql(const Container& server, const std::string& file_name) {
    const auto& path = std::ranges::find(server.files, file_name, &Variable::name)->file_name;
    const Name name(path);
    return (path.ends_with(".cnf") && name.starts_with({"etcmysql", "etcmycnf", "optbitnami", "bitnami"})) ||
           std::ranges::any_of(server.words, [&](const std::string& word) {
               return word.starts_with("--defaults") && word.ends_with(lower(path));
           });
}

std::optional<Figure> mysql_setting(const Container& server, std::string_view key) {
    const auto settings = settings_of(server);
    for (const auto& setting : settings | std::views::reverse) {
        if (setting.name.starts_with("--") && Name(setting.name).is({key})) return figure_from(setting);
    }
    if (const auto* setting = in_option_files(server.file_settings, key);
        setting != nullptr && std::ranges::contains(server.files, setting->file_name, &Variable::name)) {
        if (is_read_by_mysql(server, setting->file_name)) return figure_from(*setting);
        return Figure{.note = setting->file_name + " sets it, and is mounted where the server does not look",
                      .where = setting->where};
    }
    // Red Hat's images, such as mysql-80, read this. The makers' have no such variable.
    const auto* variable = variable_ending(server, {"mysql" + std::string(key)});
    return variable != nullptr && !is_stock_server(server) ? std::optional(figure_from(*variable)) : std::nullopt;
}

// CREATE USER app WITH MAX_USER_CONNECTIONS 20, or ALTER ROLE app CONNECTION LIMIT 20.
void add_limits_in_scripts(Budget& budget, const Container& server) {
    for (const auto& file : server.files) {
        if (!file.name.ends_with(".sql") && !file.name.ends_with(".sh")) continue;
        for (const auto& statement : pieces(*file.value, ";")) {
            auto words = pieces(statement, " \t\r\n'\"`@=");
            std::erase_if(words,
                          [](const std::string& word) { return one_of(word, {"if", "not", "exists", "connection"}); });
            const auto is = [&](Words choices) { return std::ranges::find_first_of(words, choices); };
            const auto user = is({"user", "role", "to"});
            const auto limit = is({"max_user_connections", "limit"});
            if (is({"create", "alter", "grant"}) >= user || user >= limit || words.end() - limit < 2) continue;
            if (const auto most = whole_number(limit[1]); most > 0)
                budget.user_limits[user[1]] = {most, Origin::stated, "its limit in " + file.name, file.where};
        }
    }
}

Count cloud_sql_default(const std::string& tier) {
    if (tier == "db-f1-micro") return 25;
    if (tier == "db-g1-small") return 50;
    constexpr auto by_mebibytes = std::to_array<std::pair<std::int64_t, std::int64_t>>(
        {{122'880, 1000}, {61'440, 800}, {30'720, 600}, {15'360, 500}, {7'680, 400}, {6'144, 200}, {3'840, 100}});
    const auto memory = tier.starts_with("db-custom-") ? whole_number(tier.substr(tier.rfind('-') + 1)) : Count();
    for (const auto& [least, connections] : by_mebibytes) {
        if (memory >= least) return connections;
    }
    return {};
}

/// `setting` looks an option up by its joined name.
Budget mysql_limits_from(const auto& setting, Figure fallback, Product product) {
    Budget budget{.reserved = mysql_reserve(fallback.where), .product = product};
    budget.max_connections = setting("maxconnections").value_or(std::move(fallback));
    if (const auto each = setting("maxuserconnections"); each && each->value > 0) budget.user_limits[""] = *each;
    return budget;
}

}  // namespace

Budget unknown_limits(const yaml::Location& where) {
    return {.max_connections = {.note = "the server is not among the manifests", .where = where},
            .reserved = outside_reserve(Product::none, "", where)};
}

Figure outside_reserve(Product product, const std::string& host, const yaml::Location& where) {
    if (is_mysql(product)) return mysql_reserve(where);
    if (product == Product::other_sql) return default_of(0, "none is known", where);
    if (host.contains(".postgres.database."))
        return default_of(azure_reserve, "Azure's replication and monitoring", where);
    if (host.contains(".rds.amazonaws.com"))
        return default_of(default_superuser_reserve + rds_reserve, "superuser_reserved_connections + RDS's own", where);
    return default_of(default_superuser_reserve, "superuser_reserved_connections", where);
}

Budget server_limits(const Workload& server) {
    const auto& container = *server.sql_server();
    Budget budget{.max_connections = {.note = "only PostgreSQL's, MySQL's and MariaDB's settings are read",
                                      .where = container.where},
                  .reserved = outside_reserve(server.product(), "", container.where),
                  .product = server.product()};
    if (budget.product == Product::postgres) budget = postgres_container_limits(container);
    if (is_mysql(budget.product))
        budget = mysql_limits_from([&](std::string_view key) { return mysql_setting(container, key); },
                                   default_limit(container, mysql_default_connections), budget.product);
    add_limits_in_scripts(budget, container);
    budget.server_index = server.index;
    return budget;
}

Budget postgres_limits(const Field& parameters) {
    return limits_from(
        [&](const std::string& key, std::int64_t fallback) { return figure_of(parameters[key], fallback, key); });
}

Budget mysql_limits(const Field& options, Product product) {
    const auto settings = settings_in_file({"my.cnf", options.text(), {}, options.where()});
    const auto setting = [&](std::string_view key) {
        const auto* found = in_option_files(settings, key);
        return found != nullptr ? std::optional(figure_from(*found)) : std::nullopt;
    };
    const auto fallback = options.unknown() ? Figure{.note = "a template may set it", .where = options.where()}
                                            : default_of(mysql_default_connections, "max_connections", options.where());
    return mysql_limits_from(setting, fallback, product);
}

Budget cloud_sql_limits(const Field& instance) {
    auto budget = unknown_limits(instance.where());
    budget.product = Product::postgres;
    const auto& tier = instance["tier"].text();
    budget.max_connections.note = "its tier's default is not known";
    if (const auto limit = cloud_sql_default(tier); limit && !instance["flags"].unknown())
        budget.max_connections = default_of(*limit, "Cloud SQL on " + tier, instance["tier"].where());
    for (const auto& flag : instance["flags"].items()) {
        if (flag["name"].unknown())
            budget.max_connections = {.note = "a template sets its flags", .where = flag.where()};
        if (flag["name"].text() != "max_connections") continue;
        budget.max_connections = figure_of(flag["value"], {}, "max_connections");
        break;
    }
    return budget;
}

}  // namespace peakproof::audit
