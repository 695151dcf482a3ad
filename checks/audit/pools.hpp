#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/audit/address.hpp"
#include "checks/audit/model.hpp"

namespace peakproof::audit {

/// Where a container connects to.
struct DataSource {
    Address address;    ///< Its host is empty where the manifests do not tell.
    Variable variable;  ///< What gave it away.
};

std::vector<DataSource> data_sources(const Container& container);

struct Pool {
    DataSource source;
    Figure size;
    Figure processes;
};

/// Finds the connection pools that workloads open.
class PoolFinder {
public:
    explicit PoolFinder(const Model& model);

    /// None for a workload that shows no sign of using a database. Throws BadInput on a library that it does not know.
    std::vector<Pool> pools_of(const Workload& workload) const;

private:
    std::map<std::string, std::string> pool_variable_by_image_;
};

bool is_pool_variable(const std::string& name);

}  // namespace peakproof::audit
