#pragma once

#include "checks/audit/address.hpp"
#include "checks/audit/container.hpp"

namespace peakproof::audit {

/// Where a container connects to.
struct DataSource {
    Address address;    ///< Its host is empty where the manifests do not tell.
    Variable variable;  ///< What gave it away.
};

std::vector<DataSource> data_sources(const Container& container);

/// The pool size that its URL states, if it does.
std::optional<Variable> pool_in_url(const DataSource& source);

}  // namespace peakproof::audit
