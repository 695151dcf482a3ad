#include "checks/audit/data_sources.hpp"

#include <algorithm>

#include "checks/audit/settings.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

std::vector<Variable> urls_in_files(const Container& container) {
    std::vector<Variable> urls;
    const auto scan = [&](const std::string& name, const std::string& text, const yaml::Location& where) {
        if (!text.contains("://")) return;
        for (const auto& line : pieces(text, "\r\n")) {
            if (trim(line).starts_with('#')) continue;
            for (const auto& word : pieces(line, " \t\"'")) {
                if (const auto mark = word.find("://"); mark != std::string::npos)
                    urls.push_back({name, word.substr(word.rfind('=', mark) + 1), {}, where});
            }
        }
    };
    for (const auto& file : container.mounted_files) scan(file.key(), file.text(), file.where());
    if (const auto* json = variable_ending(container, {"applicationjson"}); json != nullptr && !json->is_secret())
        scan(json->name, json->value.value_or(""), json->where);
    return urls;
}

bool is_for_tooling(const Name& name) {
    return name.contains({"flyway", "liquibase", "migrat"}) || name.has_word({"direct", "shadow", "test"});
}

bool names_a_server(const Name& name) {
    return name.is_about_sql() && (name.starts_with({"connectionstrings"}) ||
                                   name.ends_with({"host", "hostname", "server", "addr", "address", "endpoint", "url",
                                                   "uri", "dsn", "connectionstring"}));
}

std::optional<ServerUrl> address_in(const Variable& setting) {
    const Name name(setting.name);
    if (is_for_tooling(name)) return {};
    const auto value = setting.value.value_or("");
    if (auto address = parse_address(value)) return address->is_sql() ? address : std::nullopt;
    if (!names_a_server(name) || Name(value).starts_with({"sqlite", "file", "jdbch2"})) return {};
    return ServerUrl{.host = host_in(value)};
}

// Signs of a database whose address is out of sight.
std::optional<DataSource> unseen_source(const Container& container, const std::vector<Variable>& settings) {
    for (const auto& source : container.unread_env) {
        if (Name(source.name).is_about_sql() || container.env.contains("RAILS_ENV"))
            return DataSource{{}, {source.title(), {}, source, container.where}};
    }
    for (const auto& setting : settings) {
        const auto address = parse_address(setting.value.value_or(""));
        if (address && !address->is_sql() && names_a_server(Name(setting.name))) return {};
    }
    for (const auto& setting : settings) {
        const Name name(setting.name);
        const bool is_password = name.ends_with({"password", "passwordfile"}) || name.has_word({"pass", "pwd"});
        if ((is_pool_variable(setting.name) || (name.is_about_sql() && is_password)) && !is_for_tooling(name))
            return DataSource{{}, setting};
    }
    return {};
}

// A bare host says nothing beside a URL on it, and two URLs to one database are one source, unless each sizes a pool.
bool repeats(const DataSource& source, const DataSource& earlier) {
    const auto pool = pool_in_url(source);
    const auto earlier_pool = pool_in_url(earlier);
    if (pool && earlier_pool && pool->value != earlier_pool->value) return false;
    return source.address.database.empty() || source.address.database == earlier.address.database;
}

std::vector<DataSource> sources_among(const std::vector<Variable>& settings) {
    std::map<std::string, std::vector<DataSource>> by_host;
    for (const auto& setting : settings) {
        auto address = address_in(setting);
        if (!address) continue;
        if (one_of(address->host, {"localhost", "127.0.0.1"})) address->host.clear();  // A proxy in the pod.
        auto& siblings = by_host[address->host];
        std::erase_if(siblings, [&](const DataSource& other) {
            return other.address.database.empty() && other.address.parameters.empty();
        });
        const DataSource source{*address, setting};
        if (std::ranges::none_of(siblings, [&](const DataSource& earlier) { return repeats(source, earlier); }))
            siblings.push_back(source);
    }
    // A URL built from a host that another variable holds.
    if (by_host.size() == 2 && by_host.contains("") && by_host.rbegin()->second.front().address.database.empty()) {
        auto& named = by_host.rbegin()->second.front().address;
        named.parameters = by_host[""].front().address.parameters;
        by_host.erase("");
    }
    std::vector<DataSource> sources;
    for (auto& [host, siblings] : by_host) sources.append_range(siblings);
    return sources;
}

// Its variables name the login that it creates.
bool is_mysql_server(const Container& container) {
    return one_of(container.program(), {"mysql", "mariadb"}) && !runs(container, {"mysql", "mysqldump", "mariadb"});
}

}  // namespace

std::optional<Variable> pool_in_url(const DataSource& source) {
    for (const auto& [key, value] : source.address.parameters) {
        if (Name(key).is({"connectionlimit", "poolmaxconns", "poolsize", "maximumpoolsize", "maxpoolsize", "pool"}))
            return Variable{key + " in " + source.variable.name, value, {}, source.variable.where};
    }
    return {};
}

std::vector<DataSource> data_sources(const Container& container) {
    if (is_mysql_server(container)) return {};
    const auto settings = settings_of(container);
    auto sources = sources_among(settings);
    if (sources.empty()) sources = sources_among(urls_in_files(container));
    if (sources.empty()) {
        if (auto unseen = unseen_source(container, settings)) sources.push_back(std::move(*unseen));
    }
    return sources;
}

}  // namespace peakproof::audit
