#include "checks/audit/pool_libraries.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "checks/audit/processes.hpp"
#include "checks/audit/settings.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

constexpr std::string_view ado_keys = "maximumpoolsize maxpoolsize";

constexpr auto libraries = std::to_array<Library>({
    {"hikari", 10, "HikariCP", "", "spring", "SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE"},
    {"r2dbc", 10, "r2dbc-pool", "maxsize"},
    {"quarkus", 50, "Quarkus; 20 before November 2025", "", "quarkus", "QUARKUS_DATASOURCE_JDBC_MAX_SIZE"},
    {"quarkus-reactive", 20, "Quarkus's reactive client", "", "", "QUARKUS_DATASOURCE_REACTIVE_MAX_SIZE"},
    {"sqlalchemy", 5, "SQLAlchemy", "", "sqlalchemy"},
    {"rails", 5, "Rails", "pool maxconnections", "rails"},
    {"ecto", 10, "Ecto", "poolsize", "phx"},
    {"npgsql", 100, "Npgsql", ado_keys, "aspnetcore"},
    {"mysqlconnector", 100, "MySqlConnector", ado_keys},
    {"node-postgres", 10, "node-postgres"},
    {"mysql2", 10, "mysql2 for Node.js", "connectionlimit"},
    {"knex", 10, "Knex"},
    {"sequelize", 5, "Sequelize"},
    {"prisma7", 10, "Prisma 7"},
    {"psql", 1, "the server's own command-line client"},
    {"prisma", {}, "Prisma's default is twice the node's CPUs plus one", "connectionlimit", "prisma"},
    {"pgx", {}, "pgxpool's default is the node's CPUs, and at least 4", "poolmaxconns"},
    {"django", {}, "Django opens one connection for each thread", "", "django"},
    {"keycloak", {}, "Keycloak's default is 100, unless its image was built with another", "", "kc"},
    {"go", {}, "database/sql has no limit unless the program sets one"},
});

std::string_view library_by_address(const DataSource& source) {
    const auto& [address, variable] = source;
    const Name scheme(address.scheme);
    if (scheme.starts_with({"r2dbc"})) return "r2dbc";
    if (Name(variable.name).starts_with({"quarkusdatasourcereactive"})) return "quarkus-reactive";
    if (Name(variable.name).starts_with({"springdatasource"})) return "hikari";
    if (scheme.contains({"+psycopg", "+asyncpg", "+pg8000", "+pymysql", "+mysql", "+aiomysql", "+asyncmy", "+mariadb"}))
        return "sqlalchemy";
    if (scheme.is({"mysql2", "trilogy"})) return "rails";
    if (scheme.is({"ecto"})) return "ecto";
    if (address.scheme.empty() && address.parameters.contains("database"))
        return address.port == "3306" || address.parameters.contains("uid") ? "mysqlconnector" : "npgsql";
    return {};
}

std::string_view library_in_use(const Container& container, const DataSource& source) {
    if (const auto name = library_by_address(source); !name.empty()) return name;
    if (one_of(container.program(), {"postgres", "postgresql", "mysql", "mariadb"})) return "psql";
    if (is_sidekiq(container)) return "rails";
    // Airflow spells it SQL_ALCHEMY, and has the overflow all the same.
    if (variable_ending(container, {"sqlalchemypoolsize"}) != nullptr) return "sqlalchemy";
    const auto names_django = [](const auto& entry) {
        return entry.second.value.value_or("").contains("django.db.backends");
    };
    // A Node.js process may share a ConfigMap with Rails, Django or Spring.
    const bool is_node = !container.words.empty() && one_of(container.words.front(), {"node", "npm", "yarn"});
    for (const auto& library : libraries) {
        if (library.variable_prefix.empty() || (is_node && library.name != "prisma")) continue;
        for (const auto& [name, variable] : container.env) {
            if (lower(name).contains(library.variable_prefix) && Name(name).has_word({library.variable_prefix}))
                return library.name;
        }
    }
    return !is_node && std::ranges::any_of(container.env, names_django) ? "django" : "";
}

const Variable* rails_threads(const Container& container) {
    if (const auto* usual = variable_ending(container, {"railsmaxthreads"})) return usual;
    const auto plain = container.env.find("MAX_THREADS");
    return plain != container.env.end() ? &plain->second : nullptr;
}

}  // namespace

bool Library::reads_from_url(const DataSource& source, const std::string& key) const {
    const auto& scheme = source.address.scheme;
    // A JDBC driver is handed the URL by the pool, and r2dbc-pool sees it only as the driver "pool".
    if (scheme.starts_with("jdbc") || (scheme.starts_with("r2dbc") && !scheme.contains(":pool:"))) return false;
    return name.empty() || std::ranges::contains(pieces(url_keys, " "), Name(key).joined());
}

const Library& library_for(const Container& container, const DataSource& source, const std::string& given) {
    static constexpr Library unknown{.note = "no variable sets it, and the library is not known"};
    const auto found = std::ranges::find(
        libraries, given.empty() ? library_in_use(container, source) : std::string_view(given), &Library::name);
    if (found != libraries.end()) return *found;
    if (given.empty()) return unknown;
    std::vector<std::string> known;
    known.reserve(libraries.size());
    for (const auto& entry : libraries) known.emplace_back(entry.name);
    throw BadInput(fmt::format("{}: there is no pool library '{}'; {}", container.where.to_string(), given,
                               suggest(given, known)));
}

std::string hidden_setting(const Container& container) {
    if (!container.unread_env.empty())
        return fmt::format("no variable in sight sets it, and {} cannot be read", container.unread_env.front().title());
    if (!container.unread_files.empty()) return "a mounted file may set it";
    if (const auto inline_json = container.env.find("SPRING_APPLICATION_JSON"); inline_json != container.env.end()) {
        const auto text = lower(inline_json->second.whole().value_or("$"));
        if (text.contains("pool") || text.contains('$')) return "SPRING_APPLICATION_JSON may set it";
    }
    for (const auto& [text, variable] : container.env) {
        const Name name("db_" + text);
        if (name.ends_with({"poolsize", "maxpool", "connections", "conns"}) && name.is_about_sql() &&
            !is_pool_variable(text) &&
            !name.contains({"http", "tomcat", "thread", "task", "idle", "dbmin", "minconn", "minpool", "minimum",
                            "logconn", "disconn"}))
            return text + " may set it";
    }
    for (const auto& setting : container.file_settings) {
        const Name name("db_" + setting.name);
        if (name.contains({"pool"}) && name.is_about_sql() &&
            !name.contains({"thread", "http", "timeout", "poolname", "idle"}))
            return fmt::format("the file {} may set it", setting.file_name);
    }
    return {};
}

Figure default_pool(const Container& container, const DataSource& source, const Library& library) {
    if (const auto* threads = rails_threads(container); threads != nullptr && library.name == "rails") {
        auto figure = figure_from(*threads);
        if (figure.value) figure.origin = Origin::inferred;
        return figure;
    }
    if (!library.size) return {{}, Origin::unknown, std::string(library.note), container.where, true};
    const auto& url = source.variable;
    const bool is_in_url = !library.url_keys.empty() && library.name != "rails";
    if (is_in_url && !url.name.empty() && (!url.value || (is_placeholder(*url.value) && source.address.host.empty())))
        return {{}, Origin::unknown, url.name + " may set it", container.where};
    return {library.size, Origin::by_default,          std::string(library.note), container.where,
            false,        std::string(library.setting)};
}

Figure pool_overflow(const Settings& settings, const Library& library) {
    for (const auto& setting : settings.all() | std::views::reverse) {
        if (Name(setting.name).ends_with({"maxoverflow", "pooloverflow"})) return figure_from(setting);
    }
    return {library.name == "sqlalchemy" ? 10 : 0,
            Origin::by_default,
            "SQLAlchemy's default overflow of 10",
            {},
            false,
            "max_overflow"};
}

}  // namespace peakproof::audit
