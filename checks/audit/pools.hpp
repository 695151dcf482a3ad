#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "checks/audit/data_sources.hpp"
#include "checks/audit/model.hpp"

namespace peakproof::audit {

struct Pool {
    DataSource source;
    Figure size;
    Figure processes;
    const Container* container = nullptr;
    std::vector<Figure> parts;  ///< The settings that `size` adds up, with `overflow`.
    Figure overflow;
    Product product = Product::none;
    std::string login;    ///< What tells its user from others where the address has no name for it: a Secret's key.
    std::string ignored;  ///< A parameter of the URL that looks like the pool size, and that the library does not read.
    Figure threads;       ///< Of a process that holds a connection in each.
    Guess guess;
};

/// Finds the connection pools that workloads open.
class PoolFinder {
public:
    explicit PoolFinder(const Model& model);

    /// None for a workload that shows no sign of using a database. Throws BadInput on a library that it does not know.
    std::vector<Pool> pools_of(const Workload& workload) const;

private:
    Pool pool_of(const Workload& workload, const Container& container, const Settings& settings,
                 const DataSource& source, bool is_only_source) const;
    std::optional<DataSource> source_of_init_containers(const Workload& workload, const ServerBehind& behind) const;

    bool repeats_servers_limit(const Variable& variable) const;
    Product product_behind(const std::string& host, const Workload& client) const;

    const Model& model_;
    std::set<std::string> servers_variables_;  ///< Each with where it is written.
    std::set<std::int64_t> stated_limits_;
    std::map<std::string, std::string> pool_variable_by_image_;
};

}  // namespace peakproof::audit
