#pragma once

#include <map>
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
    Figure base, overflow;  ///< What `size` adds up.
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

}  // namespace peakproof::audit
