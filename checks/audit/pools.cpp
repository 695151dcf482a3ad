#include "checks/audit/pools.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "checks/audit/guesses.hpp"
#include "checks/audit/implied_connections.hpp"
#include "checks/audit/pool_libraries.hpp"
#include "checks/audit/processes.hpp"
#include "checks/audit/server_limits.hpp"
#include "checks/audit/settings.hpp"

namespace peakproof::audit {
namespace {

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

// Keeps those that pass, unless none does.
void prefer(std::vector<const Variable*>& variables, const auto& passes) {
    if (std::ranges::any_of(variables, passes)) std::erase_if(variables, std::not_fn(passes));
}

std::vector<const Variable*> pool_variables(const Settings& settings, const Library& library) {
    // A flag or a Java property overrides the variable of the same name.
    std::map<std::string, const Variable*> by_name;
    for (const auto& setting : settings.all()) {
        if (!is_pool_variable(setting.name)) continue;
        const Name name(setting.name);
        const bool is_reactive = name.contains({"r2dbc", "reactive"});
        const bool is_frameworks = name.starts_with({"spring", "quarkus"});
        if (is_frameworks && !library.name.empty() &&
            is_reactive != one_of(library.name, {"r2dbc", "quarkus-reactive"}))
            continue;
        if (!name.has_word({"test", "development"})) by_name[name.joined()] = &setting;
    }
    auto variables = std::ranges::to<std::vector>(std::views::values(by_name));
    // A framework's own setting is usually fed from the others.
    prefer(variables, [](const Variable* variable) { return Name(variable->name).has_word({"spring", "quarkus"}); });
    prefer(variables, [](const Variable* variable) { return Name(variable->name).has_word({"hikari"}); });
    prefer(variables, [](const Variable* variable) { return variable->file_name.empty(); });
    prefer(variables, [](const Variable* variable) { return Name(variable->name).is_about_sql(); });
    return variables;
}

/// DB_POOL does not, and READ_DB_POOL does.
bool names_its_pool(const Variable* variable) {
    return !std::ranges::all_of(pieces(variable->name, "_-."), [](const std::string& word) {
        return one_of(word, {"db", "database", "pg", "postgres", "mysql", "sql", "pool", "size", "max", "connection",
                             "connections", "conns", "limit"});
    });
}

// With one data source, each variable sizes a pool to it. With several, any might be the largest.
std::vector<Figure> stated_parts(const Settings& settings, const DataSource& source, const Library& library,
                                 bool is_only_source, const std::function<bool(const Variable&)>& is_servers) {
    auto variables = pool_variables(settings, library);
    prefer(variables, [&](const Variable* variable) { return !is_servers(*variable); });
    if (const auto* own = pool_beside(source, settings); own != nullptr && !is_servers(*own)) {
        // GF_DATABASE_MAX_OPEN_CONN overrides database.max_open_conn in a file.
        const auto overriding = std::ranges::find_if(variables, [&](const Variable* variable) {
            return !own->file_name.empty() && variable->file_name.empty() &&
                   Name(variable->name).ends_with({Name(own->name).joined()});
        });
        if (overriding != variables.end()) return {limit_from(**overriding)};
        if (!is_only_source || variables.empty() || !own->file_name.empty()) return {limit_from(*own)};
    }
    if (is_only_source && variables.size() > 1 && variables[0]->file_name.empty() &&
        std::ranges::none_of(variables, names_its_pool))
        return {{{},
                 Origin::unknown,
                 fmt::format("{} and {} may size one pool or two", variables[0]->name, variables[1]->name),
                 variables[0]->where}};
    std::vector<Figure> parts;
    for (const auto* variable : variables) {
        auto figure = limit_from(*variable);
        if (!figure.value) return {figure};
        // Django has no pool of that name, and charts repeat the server's limit under it.
        if (const Name name(variable->name);
            is_servers(*variable) || (library.name == "django" && !name.contains({"pool"})))
            return {{{}, Origin::unknown, variable->name + " may be its pool, or the server's limit", variable->where}};
        if (parts.empty() || (is_only_source && variable->file_name.empty())) {
            parts.push_back(std::move(figure));
        } else if (figure.value > parts.front().value) {
            parts.front() = std::move(figure);
        }
    }
    return parts;
}

// What the user gives outranks the manifest, even while a template has yet to fill it in.
void take_given(Figure& figure, Count given, const Field& annotation) {
    if (given) {
        figure = {given, Origin::given, "", figure.where};
    } else if (annotation.unknown()) {
        figure = figure_of(annotation, {}, annotation.key());
    }
}

bool is_one_off(const Workload& workload) {
    return workload.is("Job") || workload.is("CronJob");
}

Role role_of(const Container& container, const Workload& workload) {
    const auto rank = [](const Container& one) {
        return std::tuple(!is_helper(one), runs_web_server(one), sets_own_workers(one));
    };
    if (is_one_off(workload) || &container != &*std::ranges::max_element(workload.containers, {}, rank))
        return Role::helper;
    const bool serves =
        container.words.empty() || !container.ports.empty() || !workload.services.empty() || workload.is("Application");
    return serves ? Role::server : Role::worker;
}

// Clients that take their user from one key of one Secret share a login, whatever its name.
std::string login_of(const DataSource& source, const Settings& settings) {
    const auto* user = settings.beside(source.variable, {"user", "username"});
    const auto& from = user != nullptr ? user->from : source.variable.from;
    return from.kind == "Secret" ? from.name + "/" + from.key : "";
}

}  // namespace

PoolFinder::PoolFinder(const Model& model) : model_(model) {
    for (const auto& workload : model.workloads) {
        if (const auto* server = workload.sql_server()) {
            const auto limit = server_limits(workload).max_connections;
            if (limit.origin == Origin::stated && limit.value) stated_limits_.insert(*limit.value);
            for (const auto& [name, variable] : server->env)
                servers_variables_.insert(name + " " + variable.where.to_string());
        }
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                if (is_pool_variable(name) && !is_placeholder(container.image))
                    pool_variable_by_image_[container.image] = name;
            }
        }
    }
}

// Charts hand the server's own limit to every workload, in a shared ConfigMap or from one of their values.
bool PoolFinder::repeats_servers_limit(const Variable& variable) const {
    const Name name(variable.name);
    if (!name.ends_with({"maxconnections"}) || name.contains({"pool"})) return false;
    return servers_variables_.contains(variable.name + " " + variable.where.to_string()) ||
           stated_limits_.contains(whole_number(variable.value.value_or("")).value_or(-1));
}

// A program that calls its own image speaks its own protocol, whatever the port.
Product PoolFinder::product_behind(const std::string& host, const Workload& client) const {
    const auto& name_space = client.object->name_space;
    const auto product = model_.product_behind(host, name_space);
    const auto selected = model_.selected.find(model_.service_at(host, name_space));
    if (product != Product::none || selected == model_.selected.end() || selected->second.empty()) return product;
    const auto is_same_program = [&](const Workload* other) {
        return other->containers.size() == 1 && other->containers.front().has_command &&
               other->containers.front().image == client.containers.front().image;
    };
    return std::ranges::all_of(selected->second, is_same_program) ? Product::other_store : Product::none;
}

Pool PoolFinder::pool_of(const Workload& workload, const Container& container, const Settings& settings,
                         const DataSource& source, bool is_only_source) const {
    const auto& facts = workload.facts;
    const auto& library = library_for(container, source, facts.library);
    Pool pool{.source = source,
              .processes = processes_in(container, settings.all(), role_of(container, workload)),
              .container = &container,
              .product = product_of(source, settings),
              .login = login_of(source, settings)};
    if (!facts.user.empty()) pool.source.address.user = lower(facts.user);
    auto& parts = pool.parts;
    const auto sized =
        pool_in_url(source) ? source : options_with_pool(source, settings, is_only_source).value_or(source);
    if (const auto parameter = pool_in_url(sized)) {
        const auto name = parameter->first + " in " + sized.variable.name;
        if (library.reads_from_url(source, parameter->first)) {
            parts = {limit_from({name, parameter->second, {}, sized.variable.where})};
        } else {
            pool.ignored = name;
        }
    }
    if (const auto sessions = workload.is("Job") ? connections_of_migration(container) : std::nullopt)
        parts = {*sessions};
    if (parts.empty())
        parts = stated_parts(settings, source, library, is_only_source,
                             std::bind_front(&PoolFinder::repeats_servers_limit, this));
    if (const auto implied = parts.empty() ? connections_implied(container, settings, library) : std::nullopt)
        parts = {*implied};
    if (parts.empty() && facts.library.empty()) {
        // Where the same image is given a pool variable elsewhere, the program has a default of its own.
        if (const auto own = pool_variable_by_image_.find(container.image);
            own != pool_variable_by_image_.end() && !container.env.contains(own->second)) {
            parts = {{{},
                      Origin::unknown,
                      fmt::format("its image reads {}, which it does not set", own->second),
                      container.where,
                      container.unread_env.empty()}};
        } else if (auto hidden = hidden_setting(container); !hidden.empty() && library.name != "psql") {
            parts = {{{}, Origin::unknown, std::move(hidden), container.where}};
        }
    }
    if (parts.empty()) parts = {default_pool(container, source, library)};
    pool.size = *std::ranges::fold_left_first(parts, sum);
    if (pool.size.value && pool.size.origin != Origin::implied) {
        pool.overflow = pool_overflow(settings, library);
        pool.size = sum(pool.size, pool.overflow);
    }
    take_given(pool.size, facts.pool, workload.object->annotation("pool"));
    if (facts.pool) std::tie(parts, pool.overflow) = std::pair(std::vector{pool.size}, Figure());
    take_given(pool.processes, facts.processes, workload.object->annotation("processes"));
    if (is_sidekiq(container) || runs(container, {"puma"}))
        pool.threads = threads_in(container, settings.all()).value_or(Figure());
    // A script may start Sidekiq. In a shared ConfigMap the variable would say nothing about this container.
    if (const auto* own = variable_ending(container, {"sidekiqconcurrency"});
        own != nullptr && own->from.kind.empty() && pool.threads.note.empty() && !runs_web_server(container))
        pool.threads = figure_from(*own);
    if (!is_one_off(workload))
        pool.guess = guess_behind(pool, facts, settings, library,
                                  role_of(container, workload) == Role::server || runs(container, {"server", "serve"}));
    return pool;
}

// An init container that waits for a database, migrates it or writes its address into a file does so for the pod.
std::optional<DataSource> PoolFinder::source_of_init_containers(const Workload& workload,
                                                                const ServerBehind& behind) const {
    if (is_one_off(workload)) return {};
    for (const auto& container : read_init_containers(workload.pod, workload.object->name_space, model_.inventory)) {
        if (auto sources = data_sources(container, Settings(container), behind); !sources.empty())
            return std::move(sources.back());
    }
    return {};
}

std::vector<Pool> PoolFinder::pools_of(const Workload& workload) const {
    const auto& facts = workload.facts;
    std::vector<Pool> pools;
    if (workload.containers.empty() || workload.is_data_store() || facts.pool == 0) return pools;
    const ServerBehind behind = [&](const std::string& host) { return product_behind(host, workload); };
    const Container* first = nullptr;
    std::set<std::string> hosts;
    for (const auto& container : workload.containers) {
        // HAProxy or Envoy on its own may be the way to a database.
        const bool may_forward = workload.containers.size() == 1 && Name(container.program()).is({"haproxy", "envoy"});
        if (&container == workload.server(Product::pgbouncer) || (is_helper(container) && !may_forward)) continue;
        // A sidecar that tidies logs often has the application's image and variables.
        if (first != nullptr && container.image == first->image && Name(container.name).has_word({"log", "logs"}))
            continue;
        if (first == nullptr) first = &container;
        const Settings settings(container);
        const auto sources = data_sources(container, settings, behind);
        // A given pool stands for those of all containers on the same server.
        const auto counted_hosts = hosts;
        for (const auto& source : sources) {
            const auto& host = source.address.host;
            if (facts.pool && !counted_hosts.empty() && (host.empty() || counted_hosts.contains(host))) continue;
            hosts.insert(host);
            pools.push_back(pool_of(workload, container, settings, source, sources.size() == 1));
        }
    }
    if (!pools.empty()) return pools;
    auto source = first != nullptr ? source_of_init_containers(workload, behind) : std::nullopt;
    // Cloud SQL's proxy is there for the container beside it.
    const bool has_proxy = first != nullptr && std::ranges::any_of(workload.containers, [](const Container& one) {
                               return Name(one.program()).is({"cloudsqlproxy", "gceproxy"});
                           });
    const bool is_declared = facts.pool || workload.object->annotation("pool").given() || !facts.library.empty() ||
                             !facts.database.empty() ||
                             (workload.is("Application") && workload.object->spec().at("gcp.sqlInstances").given());
    const bool is_pooler_alone = workload.containers.size() == 1 && workload.product() == Product::pgbouncer;
    if ((!source && !has_proxy && !is_declared) || is_pooler_alone) return pools;
    const auto& container = first != nullptr ? *first : workload.containers.front();
    pools.push_back(pool_of(workload, container, Settings(container), source.value_or(DataSource()), true));
    return pools;
}

}  // namespace peakproof::audit
