#pragma once

#include "manifests/container.hpp"
#include "manifests/field.hpp"
#include "manifests/server_url.hpp"

namespace peakproof::audit {

using namespace manifest;

/// Where a container connects to.
struct DataSource {
    ServerUrl address;  ///< Its host is empty where the manifests do not tell.
    Variable variable;  ///< What gave it away.
};

std::vector<DataSource> data_sources(const Container& container);

/// The pool size that its URL states, if it does.
std::optional<Variable> pool_in_url(const DataSource& source);

}  // namespace peakproof::audit
