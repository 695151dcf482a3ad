#include "checks/audit/budget.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "checks/audit/operators.hpp"
#include "checks/audit/pooler.hpp"
#include "checks/audit/server_limits.hpp"
#include "manifests/names.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

void take_given(Budget& budget, const DatabaseFacts& facts) {
    if (facts.max_connections)
        budget.max_connections = {facts.max_connections, Origin::given, "", budget.max_connections.where};
    if (facts.reserved) budget.reserved = {facts.reserved, Origin::given, "", budget.reserved.where};
    if (facts.max_user_connections > 0) budget.user_limits[""] = {facts.max_user_connections, Origin::given};
}

// Where several objects speak of one database, the tightest figures hold.
void take_annotations(Budget& budget, const Object& object) {
    DatabaseFacts facts{.max_connections = object.annotation("max-connections").count_or({}),
                        .reserved = object.annotation("reserved").count_or({})};
    if (budget.max_connections.origin == Origin::given && facts.max_connections > budget.max_connections.value)
        facts.max_connections.reset();
    if (budget.reserved.origin == Origin::given && facts.reserved < budget.reserved.value) facts.reserved.reset();
    take_given(budget, facts);
    for (const auto& [key, figure] :
         {std::pair{"max-connections", &budget.max_connections}, {"reserved", &budget.reserved}}) {
        if (const auto annotation = object.annotation(key); annotation.unknown() && figure->origin != Origin::given)
            *figure = figure_of(annotation, {}, annotation.key());
    }
}

/// Opens an account for each server, and enters each pool in the right one.
class BudgetBuilder {
public:
    explicit BudgetBuilder(const Model& model) : model_(model) {
        for (const auto& workload : model.workloads) namespaces_.insert(workload.object->name_space);
        for (const auto& object : model.inventory.all()) {
            if (is_operated_database(object)) namespaces_.insert(clusters_.emplace_back(&object)->name_space);
        }
        for (const auto* cluster : clusters_) open_cluster(*cluster);
        for (const auto& workload : model.workloads) open_server(workload);
    }

    std::vector<Budget> settle() && {
        const PoolFinder finder(model_);
        std::vector<std::pair<const Workload*, Pool>> pools;
        for (const auto& workload : model_.workloads) {
            for (auto& pool : finder.pools_of(workload)) {
                note_spelling(pool.source.address.host);
                pools.emplace_back(&workload, std::move(pool));
            }
        }
        for (auto& [workload, pool] : pools) place(*workload, std::move(pool));
        for (auto* account : pooler_accounts_) {
            auto pool = account->pooler->server_pool();
            const auto& workload = account->pooler->workload();
            account->budget.server_connections =
                times(workload.min_replicas, times(pool.size.value, pool.processes.value));
            place(workload, std::move(pool), true);
        }
        for (auto& [workload, pool] : unplaced_) assume_database(*workload, pool);
        for (auto& [budget, pooler, host] : accounts_) {
            if (budget.server.empty() && !pooler && budget.reserved.origin == Origin::by_default)
                budget.reserved = outside_reserve(budget.product, host, budget.reserved.where);
        }
        take_options();
        std::vector<Budget> budgets;
        for (auto& account : accounts_) {
            if (!account.budget.rows.empty()) add_up(budgets.emplace_back(std::move(account.budget)), model_);
        }
        std::ranges::stable_partition(budgets, [](const Budget& budget) { return !budget.is_pooler; });
        return budgets;
    }

private:
    struct Account {
        Budget budget;
        std::optional<Pooler> pooler;
        std::string outside_host;  ///< Of a server that is not among the manifests. It may come from a Secret.
    };
    using Place = std::pair<std::string, std::string>;  ///< Namespace and name; no namespace outside the cluster.

    Account& open(const Place& place, Budget limits) {
        limits.name = namespaces_.size() > 1 && !place.first.empty() ? place.second + "." + place.first : place.second;
        auto& account = accounts_.emplace_back(std::move(limits));
        by_place_.emplace(place, &account);
        return account;
    }

    void add_host(Account& account, const Place& place) {
        by_place_[place] = &account;
        account.budget.hosts.push_back(place.second);
    }

    void open_cluster(const Object& cluster) {
        auto [limits, hosts, readers] = operated_database(cluster, model_.inventory);
        limits.server = cluster.place();
        take_annotations(limits, cluster);
        auto& primary = open({cluster.name_space, cluster.name}, limits);
        for (const auto& host : hosts) add_host(primary, {cluster.name_space, host});
        nearby_[cluster.name_space].insert(&primary);
        // One replica may be left to serve all the readers.
        if (const Place place{cluster.name_space, readers}; !readers.empty()) add_host(open(place, limits), place);
    }

    void open_server(const Workload& workload) {
        const auto& name_space = workload.object->name_space;
        for (const auto& instance : cloud_sql_instances(workload)) {
            const Place place{name_space, instance["name"].text_or(workload.name())};
            if (!by_place_.contains(place)) nearby_[name_space].insert(&open(place, cloud_sql_limits(instance)));
        }
        auto pooler = Pooler::in(workload);
        if (!pooler && workload.sql_server() == nullptr) return;
        auto& account = open({name_space, workload.name()}, pooler ? pooler->client_limits() : server_limits(workload));
        if (!pooler) account.budget.server = workload.object->place();
        for (const auto* service : workload.services) add_host(account, {name_space, service->name});
        if (!workload.services.empty() || workload.containers.size() < 2) nearby_[name_space].insert(&account);
        if (!pooler) return take_annotations(account.budget, *workload.object);
        account.pooler = std::move(pooler);
        pooler_accounts_.push_back(&account);
        pooler_in_[&workload] = &*account.pooler;
    }

    static std::vector<Field> cloud_sql_instances(const Workload& workload) {
        return workload.is("Application") ? workload.object->spec().at("gcp.sqlInstances").items()
                                          : std::vector<Field>();
    }

    // Clients spell one server in several ways, and one spelling explains another.
    void note_spelling(const std::string& host) {
        const auto labels = pieces(host, ".");
        if (labels.size() == 1) short_hosts_.insert(labels[0]);
        if (const auto suffix = std::ranges::find(labels, "svc"); suffix != labels.end() && suffix != labels.begin())
            namespaces_in_hosts_.insert(suffix[-1]);
    }

    // A Service need not be among the manifests. Reads NAME, NAME.NAMESPACE[.svc…] and POD.NAME[.NAMESPACE.svc…].
    Place place_of(const std::string& host, const std::string& name_space) const {
        if (const auto* service = model_.service_at(host, name_space)) return {service->name_space, service->name};
        auto labels = pieces(host, ".");
        const auto suffix = std::ranges::find(labels, "svc");
        const bool is_qualified = suffix != labels.end();
        labels.erase(suffix, labels.end());
        if (labels.size() == 1) return {name_space, labels[0]};
        if (labels.empty()) return {"", host};
        const auto& name = labels[labels.size() - 2];
        const bool has_namespace = is_qualified || namespaces_.contains(labels.back()) ||
                                   (labels.size() == 2 && namespaces_in_hosts_.contains(labels.back()));
        // Manifests that state no namespace may be bound for this very one.
        if (!model_.knows_namespace && (has_namespace || labels.size() == 2) &&
            (short_hosts_.contains(name) || (has_namespace && by_place_.contains({name_space, name}))))
            return {name_space, name};
        if (has_namespace) return {labels.back(), name};
        if (labels.size() == 2 && by_place_.contains({name_space, labels[1]})) return {name_space, labels[1]};
        return {"", host.ends_with('.') ? host.substr(0, host.size() - 1) : host};
    }

    Account& account_at(const std::string& host, const Workload& client, const Variable& variable) {
        auto place = place_of(host, client.object->name_space);
        if (const auto* service = model_.inventory.find("Service", place.first, place.second)) {
            if (const auto external = service->spec()["externalName"]; external.given())
                place = place_of(lower(external.text()), place.first);
        }
        if (const auto known = by_place_.find(place); known != by_place_.end()) return *known->second;
        auto& account = open(place, unknown_limits(variable.where.file ? variable.where : client.object->root.where()));
        account.outside_host = place.second;
        if (variable.is_secret()) {
            account.budget.name = variable.from.name + "/" + variable.from.key;
        } else {
            account.budget.hosts.push_back(host);
        }
        return account;
    }

    void place(const Workload& workload, Pool pool, bool is_poolers_own = false) {
        const auto& name_space = workload.object->name_space;
        auto& [address, variable] = pool.source;
        if (!workload.facts.database.empty()) {
            const auto named = model_.options.databases.find(workload.facts.database);
            const bool has_host = named != model_.options.databases.end() && !named->second.host.empty();
            address.host = has_host ? named->second.host : workload.facts.database;
            variable.from = {};
        }
        for (const auto* cluster : clusters_) {
            if (address.host.empty() && cluster->name_space == name_space)
                address.host = host_in_secret(*cluster, variable.from);
        }
        if (!address.host.empty()) return enter(account_at(address.host, workload, variable), workload, pool);
        if (const auto own = pooler_in_.find(&workload); own != pooler_in_.end() && !is_poolers_own)
            return own->second->add_client(workload, pool);
        const auto instances = cloud_sql_instances(workload);
        for (const auto& instance : instances)
            enter(*by_place_.at({name_space, instance["name"].text_or(workload.name())}), workload, pool);
        if (instances.empty()) unplaced_.emplace_back(&workload, std::move(pool));
    }

    // The namespace's only database, or else one that all such clients share: either way the sum errs high.
    void assume_database(const Workload& workload, const Pool& pool) {
        const auto& name_space = workload.object->name_space;
        auto nearby = nearby_[name_space];
        std::erase_if(nearby, [&](const Account* account) {
            const auto product = account->budget.product;
            return product != Product::none && pool.product != Product::none &&
                   is_mysql(product) != is_mysql(pool.product);
        });
        // Clients of another product than the namespace's only database share one of their own.
        const bool is_narrowed = nearby.size() != nearby_[name_space].size();
        auto& assumed =
            assumed_[is_narrowed ? name_space + (is_mysql(pool.product) ? " mysql" : " other") : name_space];
        if (assumed == nullptr) {
            if (nearby.size() == 1 && !(*nearby.begin())->pooler) {
                assumed = *nearby.begin();
            } else {
                assumed = &open({name_space, "unnamed-db"}, unknown_limits(pool.size.where));
                for (const auto* account : nearby) {
                    if (!account->pooler || &account->pooler->workload() != &workload)
                        assumed->budget.might_be.push_back(account->budget.name);
                }
                std::ranges::sort(assumed->budget.might_be);
            }
        }
        enter(*assumed, workload, pool);
        assumed->budget.rows.back().assumed = true;
    }

    void enter(Account& account, const Workload& workload, const Pool& pool) {
        nearby_[workload.object->name_space].insert(&account);
        if (account.pooler) {
            account.pooler->add_client(workload, pool);
        } else {
            take_annotations(account.budget, *workload.object);
        }
        if (account.budget.product == Product::none) account.budget.product = pool.product;
        const auto& user = pool.source.address.user;
        const bool knows_user = !user.empty() && !is_placeholder(user);
        account.budget.rows.push_back(
            {.workload = workload.name(),
             .workload_index = workload.index,
             .replicas = workload.max_replicas,
             .pool = pool.size,
             .processes = pool.processes,
             .pods = workload.pods(),
             .parts = pool.parts,
             .overflow = pool.overflow,
             .login = knows_user ? user : "of " + (pool.login.empty() ? workload.name() : pool.login),
             .knows_user = knows_user,
             .ignored_setting = pool.ignored,
             .container = pool.container != nullptr && pool.container != &workload.containers.front()
                              ? pool.container->name
                              : "",
             .threads = pool.threads,
             .guess = pool.guess});
    }

    Account* account_named(const std::string& name) {
        for (const auto& name_space : namespaces_) {
            if (const auto found = by_place_.find(place_of(name, name_space)); found != by_place_.end())
                return found->second;
        }
        const auto found =
            std::ranges::find(accounts_, name, [](const Account& account) { return account.budget.name; });
        return found != accounts_.end() ? &*found : nullptr;
    }

    void take_options() {
        std::vector<std::string> names;
        for (auto& account : accounts_) {
            if (account.pooler || account.budget.rows.empty()) continue;
            take_given(account.budget, model_.options.every_database);
            names.push_back(account.budget.name);
        }
        for (const auto& [name, facts] : model_.options.databases) {
            auto* account = account_named(facts.host.empty() ? name : facts.host);
            if (account == nullptr && facts.host.empty())
                throw BadInput(fmt::format("there is no database named '{}'; {}", name, suggest(name, names)));
            if (account == nullptr && names.size() == 1 && model_.options.databases.size() == 1) {
                account = account_named(names.front());
                if (!account->budget.hosts.empty()) account = nullptr;  // It is known to be somewhere else.
            }
            if (account == nullptr) continue;
            if (auto& limit = account->budget.max_connections; facts.limit_unknown_at && limit.origin != Origin::given)
                limit = {.note = "the scenario has yet to state production's", .where = *facts.limit_unknown_at};
            take_given(account->budget, facts);
            account->budget.name = name;
        }
    }

    const Model& model_;
    std::set<std::string> namespaces_;
    std::vector<const Object*> clusters_;
    std::set<std::string> short_hosts_;
    std::set<std::string> namespaces_in_hosts_;
    std::deque<Account> accounts_;
    std::map<Place, Account*> by_place_;
    std::map<std::string, std::set<Account*>> nearby_;  ///< What runs in a namespace, or is used from it.
    std::map<std::string, Account*> assumed_;
    std::vector<Account*> pooler_accounts_;
    std::map<const Workload*, Pooler*> pooler_in_;
    std::vector<std::pair<const Workload*, Pool>> unplaced_;
};

}  // namespace

std::vector<Budget> work_out_budgets(const Model& model) {
    return BudgetBuilder(model).settle();
}

}  // namespace peakproof::audit
