#include "checks/audit/data_sources.hpp"

#include <algorithm>

#include "checks/audit/settings.hpp"
#include "manifests/addresses_in.hpp"
#include "manifests/host_scanner.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

bool is_for_tooling(const Name& name) {
    return name.contains({"flyway", "liquibase", "migrat"}) ||
           name.has_word({"direct", "shadow", "test", "development"});
}

bool names_a_server(const Name& name) {
    if (name.is({"dsn", "connectionstring"})) return true;
    return (name.starts_with({"connectionstrings"}) ||
            name.ends_with({"host", "hostname", "server", "addr", "address", "endpoint", "url", "uri", "dsn",
                            "connectionstring", "sqlalchemyconn"})) &&
           name.is_about_sql();
}

bool is_relational(Product product) {
    return is_sql(product) || product == Product::pgbouncer;
}

bool is_embedded(std::string_view text) {
    const Name name(text);
    return name.contains({"sqlite", "inmemory"}) || name.starts_with({"file", "jdbch2"}) ||
           name.is({"h2", "memory", "bolt", "boltdb", "derby", "hsqldb", "devfile", "devmem"});
}

std::string driver_beside(const Variable& setting, const Settings& settings) {
    const auto* driver = settings.beside(setting, {"type", "driver", "dialect", "adapter", "engine", "client", "vendor",
                                                   "pluginname", "provider", "connection", "backend", "kind"});
    return driver != nullptr ? driver->value.value_or("") : "";
}

// Charts write every section of a file, and then switch some off.
bool is_switched_off(const Variable& setting, const Settings& settings) {
    const auto* enabled = settings.beside(setting, {"enabled"});
    const auto driver = driver_beside(setting, settings);
    const auto product = product_named(driver);
    return (enabled != nullptr && lower(enabled->value.value_or("")) == "false") || is_embedded(driver) ||
           (product != Product::none && !is_relational(product));
}

bool is_bare(const ServerUrl& address) {
    return address.scheme.empty() && address.parameters.empty();
}

// The surest sign decides.
bool leads_to_sql(const NamedAddress& named, const Settings& settings, const ServerBehind& behind) {
    const auto& [url, setting] = named;
    if (!url.scheme.empty()) return url.is_sql();
    if (is_switched_off(setting, settings)) return false;
    for (const auto product : {behind ? behind(url.host) : Product::none, product_at(url),
                               product_named(driver_beside(setting, settings))}) {
        if (product != Product::none) return is_relational(product);
    }
    if (!is_bare(url)) return true;
    const auto by_host = product_named(url.host);
    return names_a_server(Name(setting.name)) && !is_embedded(url.host) &&
           (by_host == Product::none || is_relational(by_host)) && !one_of(url.port, {"80", "443", "8080", "9090"});
}

// It is named like a server's address, and holds a placeholder, a socket, or what only a Secret knows.
bool hides_an_address(const Variable& setting, const Settings& settings) {
    const auto value = setting.value.value_or("");
    if (!host_in(value).empty() || is_embedded(value) || parse_address(value)) return false;
    const bool is_named = names_a_server(Name(setting.name)) ||
                          (key_wants_host(setting.name) && is_sql(product_named(driver_beside(setting, settings))));
    return is_named && !is_switched_off(setting, settings);
}

bool chooses_a_store(const Name& name) {
    return name.ends_with({"db", "database", "type", "driver", "vendor", "engine", "connection", "dialect", "adapter",
                           "client", "backend", "provider", "store", "storage"});
}

// A script or a program that puts the address together as the pod starts.
bool assembles_an_address(const Variable& script) {
    if (!script.name.ends_with(".sh") && !script.name.ends_with(".py") && !script.name.ends_with(".js")) return false;
    return std::ranges::any_of(pieces(script.value.value_or(""), "\n"), [](const std::string& line) {
        const auto code = trim(line);
        return !code.starts_with('#') && !code.starts_with("//") &&
               std::ranges::any_of(
                   Words{"postgres://", "postgresql://", "postgresql+", "mysql://", "mysql+", "mariadb://"},
                   [&](std::string_view scheme) { return code.contains(scheme); });
    });
}

// Weaker than a login, so they count only where nothing chooses another store.
std::optional<DataSource> hinted_source(const Container& container, const Settings& settings) {
    std::optional<DataSource> found;
    for (const auto& setting : settings.all()) {
        const Name name(setting.name);
        const auto value = setting.value.value_or("");
        const auto product = value.find_first_of(" /:") == std::string::npos ? product_named(value) : Product::none;
        if (is_for_tooling(name)) continue;
        if (chooses_a_store(name) && name.is_about_sql() && (is_embedded(value) || product == Product::other_store))
            return {};
        const bool is_chosen =
            chooses_a_store(name) && is_sql(product) && !value.contains('-') && setting.file_name.empty();
        const bool is_in_secret = !setting.value && setting.is_secret() && name.is_about_sql() &&
                                  name.ends_with({"db", "database", "connection", "conn", "user", "username"});
        if (is_chosen || is_in_secret || name.is({"pguser", "pgdatabase", "pgservice"}))
            found = DataSource{{}, setting};
    }
    if (const auto script = std::ranges::find_if(container.files, assembles_an_address);
        !found && script != container.files.end())
        found = DataSource{{}, {script->name, {}, script->from, script->where}};
    return found;
}

// Signs of a database whose address is out of sight.
std::optional<DataSource> unseen_source(const Container& container, const Settings& settings,
                                        const std::vector<NamedAddress>& addresses) {
    for (const auto* unread : {&container.unread_env, &container.unread_files}) {
        for (const auto& source : *unread) {
            if (Name(source.name).is_about_sql() || container.env.contains("RAILS_ENV"))
                return DataSource{{}, {source.title(), {}, source, container.where}};
        }
    }
    // The login is then that of another kind of store.
    for (const auto& [url, setting] : addresses) {
        const Name name(setting.name);
        if (names_a_server(name) && !is_for_tooling(name)) return {};
    }
    for (const auto& setting : settings.all()) {
        const Name name(setting.name);
        if (!name.is_about_sql() && !is_pool_variable(setting.name)) continue;
        const bool is_login =
            name.ends_with({"password", "passwordfile", "urlfile", "hostfile"}) || name.has_word({"pass", "pwd"});
        const bool names_product = name.ends_with({"db", "type", "driver", "vendor", "engine", "connection"}) &&
                                   is_sql(product_named(setting.value.value_or("")));
        if ((is_login || names_product || is_pool_variable(setting.name)) && !is_for_tooling(name) &&
            !is_switched_off(setting, settings))
            return DataSource{{}, setting};
    }
    return hinted_source(container, settings);
}

/// Gathers a container's addresses, of which several may describe one pool.
class SourceList {
public:
    explicit SourceList(const Settings& settings) : settings_(settings) {}

    void add(ServerUrl address, const Variable& setting) {
        const Name name(setting.name);
        if (name.has_word({"test", "development"}) || is_rails_template(setting)) return;
        if (is_loopback(address.host)) address.host.clear();  // A proxy in the pod.
        Entry entry{{std::move(address), setting}};
        if (const auto parameter = pool_in_url(entry.source)) {
            entry.pool = parameter->second;
        } else if (const auto* own = pool_beside(entry.source, settings_)) {
            entry.pool = own->name;
        }
        // Prisma's DIRECT_URL is for migrations, and DIRECT_DEBIT_DATABASE_URL is not.
        if (is_for_tooling(name) && entry.pool.empty()) {
            if (!for_tooling_) for_tooling_ = std::move(entry.source);
            return;
        }
        auto& siblings = by_host_[server_of(entry.source.address.host)];
        const auto same = std::ranges::find_if(siblings, [&](const Entry& earlier) { return repeats(entry, earlier); });
        if (same == siblings.end()) {
            siblings.push_back(std::move(entry));
        } else if (entry.detail() > same->detail()) {
            *same = std::move(entry);
        }
    }

    std::vector<DataSource> take() && {
        if (const auto hidden = by_host_.find(""); hidden != by_host_.end() && by_host_.size() > 1) {
            // A file's default, or a variable left empty, beside the address that is in use.
            std::erase_if(hidden->second, [](const Entry& entry) {
                const auto& setting = entry.source.variable;
                return is_bare(entry.source.address) &&
                       (!setting.file_name.empty() ? entry.pool.empty() : setting.value == "");
            });
            join_hidden_with_named();
        }
        std::vector<DataSource> sources;
        for (auto& [host, siblings] : by_host_) {
            for (auto& entry : siblings) sources.push_back(std::move(entry.source));
        }
        if (sources.empty() && for_tooling_) sources.push_back(std::move(*for_tooling_));
        return sources;
    }

private:
    struct Entry {
        DataSource source;
        std::string pool;  ///< What sizes its own pool, if anything does.

        std::pair<bool, bool> detail() const { return {!is_bare(source.address), !pool.empty()}; }
    };

    // Two addresses of one database are one source, unless each sizes a pool or has a driver of its own.
    static bool repeats(const Entry& entry, const Entry& earlier) {
        const auto& one = entry.source.address;
        const auto& other = earlier.source.address;
        if (is_bare(one) != is_bare(other)) return true;
        if (!entry.pool.empty() && !earlier.pool.empty() && entry.pool != earlier.pool) return false;
        if (one.user != other.user && pool_in_url(entry.source) && pool_in_url(earlier.source)) return false;
        if (one.scheme.starts_with("r2dbc") != other.scheme.starts_with("r2dbc")) return false;
        return one.database.empty() || other.database.empty() || one.database == other.database;
    }

    // "pg" and "pg.shop.svc" are taken for one server.
    std::string server_of(const std::string& host) const {
        auto name = host.substr(0, host.find(".svc"));
        const bool is_short = !host.contains('.');
        if (const auto first = host.substr(0, host.find('.')); name != host && by_host_.contains(first)) return first;
        const auto longer = by_host_.lower_bound(host + ".");
        const bool is_spelt_out = is_short && longer != by_host_.end() && longer->first.starts_with(host + ".") &&
                                  longer->second.front().source.address.host.contains(".svc");
        return is_spelt_out ? longer->first : name;
    }

    // In database.yml, `default` is only what `production` starts from.
    static bool is_rails_template(const Variable& setting) {
        return setting.file_name.starts_with("database.y") && setting.name.starts_with("default.");
    }

    // A URL built from a host that another variable holds.
    void join_hidden_with_named() {
        auto& hidden = by_host_[""];
        auto& named = by_host_.rbegin()->second.front().source.address;
        if (by_host_.size() != 2 || hidden.size() != 1 || !is_bare(named)) return;
        named.scheme = hidden.front().source.address.scheme;
        named.parameters = hidden.front().source.address.parameters;
        hidden.clear();
    }

    const Settings& settings_;
    std::map<std::string, std::vector<Entry>> by_host_;
    std::optional<DataSource> for_tooling_;  ///< It counts only where there is no other.
};

}  // namespace

std::optional<std::pair<std::string, std::string>> pool_in_url(const DataSource& source) {
    for (const auto& [key, value] : source.address.parameters) {
        if (value != "true" && Name(key).is({"connectionlimit", "poolmaxconns", "poolsize", "maximumpoolsize",
                                             "maxpoolsize", "pool", "maxsize", "maxconns", "maxconnections"}))
            return std::pair(key, value);
    }
    return {};
}

const Variable* pool_beside(const DataSource& source, const Settings& settings) {
    return settings.beside(source.variable,
                           {"hikarimaximumpoolsize", "maximumpoolsize", "maxpoolsize", "poolmaxsize", "poolsize",
                            "poolmax", "pool", "maxopenconnections", "maxopenconns", "maxopenconn", "maxopen",
                            "maxconnections", "maxconns", "maxconn", "connectionlimit", "maxactive", "cpmax"});
}

Product product_of(const DataSource& source, const Settings& settings) {
    for (const auto product : {product_at(source.address), product_named(driver_beside(source.variable, settings)),
                               product_named(source.variable.name), product_named(source.address.host)}) {
        if (is_relational(product)) return product == Product::pgbouncer ? Product::postgres : product;
    }
    return Product::none;
}

std::vector<DataSource> data_sources(const Container& container, const Settings& settings, const ServerBehind& behind) {
    SourceList list(settings);
    const auto addresses = addresses_in(settings);
    for (const auto& named : addresses) {
        if (leads_to_sql(named, settings, behind)) list.add(named.url, named.setting);
    }
    for (const auto& setting : settings.all()) {
        if (!hides_an_address(setting, settings)) continue;
        ServerUrl address;
        complete_address(address, setting, settings);
        if (const auto product = product_at(address); product == Product::none || is_relational(product))
            list.add(std::move(address), setting);
    }
    auto sources = std::move(list).take();
    // Beside R2DBC, Spring Boot makes no JDBC pool unless the program does.
    const auto sizes_hikari = [](const Variable& one) { return Name(one.name).contains({"hikari"}); };
    if (std::ranges::any_of(sources, [](const DataSource& one) { return one.address.scheme.starts_with("r2dbc"); }) &&
        std::ranges::none_of(settings.all(), sizes_hikari))
        std::erase_if(sources, [](const DataSource& one) {
            return Name(one.variable.name).is({"springdatasourceurl"}) && !one.address.scheme.starts_with("r2dbc");
        });
    if (sources.empty()) {
        if (auto unseen = unseen_source(container, settings, addresses)) sources.push_back(std::move(*unseen));
    }
    return sources;
}

std::vector<DataSource> data_sources(const Container& container) {
    // A server's variables name the login that it creates.
    if (is_sql(product_run_by(container)) && !runs(container, {"psql", "mysql", "mariadb"})) return {};
    return data_sources(container, Settings(container), {});
}

std::optional<DataSource> options_with_pool(const DataSource& source, const Settings& settings, bool is_only_source) {
    const auto* own = settings.beside(source.variable, {"options", "args", "params", "parameters", "query"});
    for (const auto& setting : settings.all()) {
        const auto text = setting.value.value_or("");
        if (!text.contains('=') || text.contains('\n') || parse_address(text) ||
            (&setting != own && (!is_only_source || !Name(setting.name).is_about_sql())))
            continue;
        DataSource options{source.address, setting};
        options.address.parameters =
            parse_address("sql://host?" + text.substr(text.find('?') + 1)).value_or(ServerUrl()).parameters;
        if (pool_in_url(options)) return options;
    }
    return {};
}

}  // namespace peakproof::audit
