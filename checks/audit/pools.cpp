#include "checks/audit/pools.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "checks/audit/pool_libraries.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

// Variables, and the flags and Java properties on the command line.
std::vector<Variable> settings_of(const Container& container) {
    std::vector<Variable> settings;
    auto words = container.words;
    for (const auto& [name, variable] : container.env) {
        settings.push_back(variable);
        if (!variable.is_secret() && Name(name).ends_with({"opts", "options", "cmdargs"}))
            words.append_range(pieces(variable.value.value_or(""), " \n"));
    }
    for (std::size_t index = 0; index < words.size(); ++index) {
        const auto& word = words[index];
        if (word.contains("://") && !word.starts_with('-'))
            settings.push_back({"an argument", word, {}, container.where});
        if (!word.starts_with('-') || (word == "-c" && index > 0 && words[index - 1].ends_with("sh"))) continue;
        if (word.size() > 2 && word[1] != '-' && whole_number(word.substr(2))) {  // As in "-w4".
            settings.push_back({word.substr(0, 2), word.substr(2), {}, container.where});
            continue;
        }
        const auto equals = word.find('=');
        auto name = word.substr(0, equals);
        if (name.starts_with("-d") && name.contains('.')) name.erase(0, 2);
        const auto next = index + 1 < words.size() ? words[index + 1] : "";
        settings.push_back({name, equals != std::string::npos ? word.substr(equals + 1) : next, {}, container.where});
    }
    return settings;
}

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

std::optional<Address> address_in(const Variable& setting) {
    const Name name(setting.name);
    if (is_for_tooling(name)) return {};
    const auto value = setting.value.value_or("");
    if (auto address = parse_address(value)) return address->is_sql() ? address : std::nullopt;
    if (!names_a_server(name) || Name(value).starts_with({"sqlite", "file", "jdbch2"})) return {};
    return Address{.host = host_in(value)};
}

Figure sum(Figure total, const Figure& more) {
    if (!more.value) return more;
    if (total.value && more.value != 0) total.note += " + " + more.note;
    total.value = plus(total.value, more.value);
    return total;
}

Figure limit_from(const Variable& variable) {
    const auto figure = figure_from(variable);
    return figure.value == 0 ? Figure{{}, Origin::unknown, variable.name + " lifts the limit", variable.where} : figure;
}

std::optional<Variable> pool_in_url(const DataSource& source) {
    for (const auto& [key, value] : source.address.parameters) {
        if (Name(key).is({"connectionlimit", "poolmaxconns", "poolsize", "maximumpoolsize", "maxpoolsize", "pool"}))
            return Variable{key + " in " + source.variable.name, value, {}, source.variable.where};
    }
    return {};
}

// With one data source, each variable sizes a pool to it. With several, any might be the largest.
std::optional<Figure> stated_pool(const std::vector<Variable>& settings, const DataSource& source,
                                  bool is_only_source) {
    if (const auto parameter = pool_in_url(source)) return limit_from(*parameter);
    std::vector<const Variable*> variables;
    for (const auto& setting : settings) {
        if (is_pool_variable(setting.name)) variables.push_back(&setting);
    }
    // A framework's own setting is usually fed from the others.
    const auto is_generic = [](const Variable* variable) {
        return !Name(variable->name).has_word({"spring", "quarkus"});
    };
    if (!std::ranges::all_of(variables, is_generic)) std::erase_if(variables, is_generic);
    std::optional<Figure> pool;
    for (const auto* variable : variables) {
        auto figure = limit_from(*variable);
        if (!figure.value) return figure;
        if (pool && is_only_source) {
            pool = sum(*pool, figure);
        } else if (!pool || figure.value > pool->value) {
            pool = figure;
        }
    }
    return pool;
}

bool runs(const Container& container, Words programs) {
    return std::ranges::any_of(container.words,
                               [&](const std::string& word) { return Name(word).ends_with(programs); });
}

// Flags come last, and outrank variables.
const Variable* last_setting(const std::vector<Variable>& settings, Words flags, Words variables = {}) {
    for (const auto& setting : settings | std::views::reverse) {
        if (one_of(setting.name, flags) || Name(setting.name).is(variables)) return &setting;
    }
    return nullptr;
}

// For programs that read 0 as one process for each CPU of the node.
Figure forks_from(const Variable* setting, const Container& container, std::string_view program) {
    if (setting != nullptr && !one_of(setting->value.value_or(""), {"0", "max"})) return figure_from(*setting);
    return {{}, Origin::unknown, fmt::format("{} starts one for each CPU of the node", program), container.where, true};
}

Figure celery_processes(const Container& container, const std::vector<Variable>& settings) {
    const auto* pool = last_setting(settings, {"-p", "--pool"}, {"celeryworkerpool"});
    if (pool != nullptr && one_of(pool->value.value_or(""), {"solo", "threads", "gevent", "eventlet"}))
        return {1, Origin::stated, pool->name, pool->where};
    if (const auto* range = last_setting(settings, {"--autoscale"})) {
        const auto most_and_least = range->value.value_or("");
        return figure_from({range->name, most_and_least.substr(0, most_and_least.find(',')), {}, range->where});
    }
    const auto* stated =
        last_setting(settings, {"-c", "--concurrency"}, {"celeryworkerconcurrency", "celerydconcurrency"});
    return forks_from(stated, container, "Celery");
}

Figure processes_in(const Container& container, const std::vector<Variable>& settings) {
    if (runs(container, {"celery"}) && std::ranges::contains(container.words, "worker"))
        return celery_processes(container, settings);
    if (const auto* instances = last_setting(settings, {"-i", "--instances"});
        instances != nullptr && runs(container, {"pm2", "pm2runtime"}))
        return forks_from(instances, container, "pm2");
    const bool forks = container.words.empty() || container.env.contains("GUNICORN_CMD_ARGS") ||
                       runs(container, {"corn", "puma", "uwsgi", "granian", "fastapi"});
    const auto* setting = forks ? last_setting(settings, {"-w", "--workers", "--processes"}) : nullptr;
    if (setting == nullptr)
        setting = last_setting(settings, {},
                               {"webconcurrency", "gunicornworkers", "uvicornworkers", "pumaworkers", "uwsgiprocesses",
                                "uwsgiworkers", "poolcount"});
    if (setting == nullptr) return {1, Origin::by_default, "", container.where};
    auto figure = figure_from(*setting);
    figure.value = larger(figure.value, 1);
    return figure;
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

// What the user gives outranks the manifest, even while a template has yet to fill it in.
void take_given(Figure& figure, Count given, const Field& annotation) {
    if (given) {
        figure = {given, Origin::given, "", figure.where};
    } else if (annotation.unknown()) {
        figure = figure_of(annotation, {}, annotation.key());
    }
}

}  // namespace

bool is_pool_variable(const std::string& name_text) {
    const Name name(name_text);
    if (name.is({"poolsize", "maxpoolsize", "maximumpoolsize", "poolmax", "poolmaxsize", "connectionpoolsize"}))
        return true;
    return name.is_about_sql() && !name.has_word({"min", "minimum", "idle", "initial", "thread", "use", "enable"}) &&
           !name.contains({"minpool", "initialpool"}) &&
           name.ends_with({"pool", "poolsize", "poolmax", "poolmaxsize", "poolsizemax", "poollimit", "maxconn",
                           "maxconns", "maxconnections", "maxopen", "maxopenconns", "maxopenconnections",
                           "connectionlimit", "jdbcmaxsize", "maxactive"});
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

PoolFinder::PoolFinder(const Model& model) {
    for (const auto& workload : model.workloads) {
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                if (is_pool_variable(name) && !is_placeholder(container.image))
                    pool_variable_by_image_[container.image] = name;
            }
        }
    }
}

std::vector<Pool> PoolFinder::pools_of(const Workload& workload) const {
    const auto& facts = workload.facts;
    std::vector<Pool> pools;
    if (workload.containers.empty() || workload.is_data_store() || facts.pool == 0) return pools;
    const auto add = [&](const Container& container, const DataSource& source, bool is_only_source) {
        const auto settings = settings_of(container);
        auto size = stated_pool(settings, source, is_only_source);
        // Where the same image is given a pool variable elsewhere, the program has a default of its own.
        if (const auto own = pool_variable_by_image_.find(container.image);
            !size && own != pool_variable_by_image_.end() && facts.library.empty())
            size = {{},
                    Origin::unknown,
                    fmt::format("its image reads {}, which it does not set", own->second),
                    container.where,
                    container.unread_env.empty()};
        if (!size) size = default_pool(container, source, facts.library);
        if (size->value) size = sum(*size, pool_overflow(container, source, facts.library));
        Pool pool{source, *size, processes_in(container, settings)};
        take_given(pool.size, facts.pool, workload.object->annotation("pool"));
        take_given(pool.processes, facts.processes, workload.object->annotation("processes"));
        pools.push_back(std::move(pool));
    };
    std::set<std::string> hosts;
    for (const auto& container : workload.containers) {
        if (container.program().ends_with("pgbouncer")) continue;
        const auto sources = data_sources(container);
        // A given pool stands for those of all containers on the same server.
        const auto counted_hosts = hosts;
        for (const auto& source : sources) {
            const auto& host = source.address.host;
            if (facts.pool && !counted_hosts.empty() && (host.empty() || counted_hosts.contains(host))) continue;
            hosts.insert(host);
            add(container, source, sources.size() == 1);
        }
    }
    const bool is_declared = facts.pool || workload.object->annotation("pool").given() || !facts.library.empty() ||
                             !facts.database.empty() ||
                             (workload.is("Application") && workload.object->spec().at("gcp.sqlInstances").given());
    if (pools.empty() && is_declared) add(workload.containers.front(), {}, true);
    return pools;
}

}  // namespace peakproof::audit
