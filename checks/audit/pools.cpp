#include "checks/audit/pools.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "checks/audit/pool_libraries.hpp"
#include "checks/audit/processes.hpp"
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

// What the user gives outranks the manifest, even while a template has yet to fill it in.
void take_given(Figure& figure, Count given, const Field& annotation) {
    if (given) {
        figure = {given, Origin::given, "", figure.where};
    } else if (annotation.unknown()) {
        figure = figure_of(annotation, {}, annotation.key());
    }
}

}  // namespace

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
        Pool pool{source, *size, processes_in(container, settings), &container, *size};
        if (size->value) {
            pool.overflow = pool_overflow(container, source, facts.library);
            pool.size = sum(pool.base, pool.overflow);
        }
        take_given(pool.size, facts.pool, workload.object->annotation("pool"));
        if (facts.pool) std::tie(pool.base, pool.overflow) = std::pair(pool.size, Figure());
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
