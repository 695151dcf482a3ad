#pragma once

#include <functional>

#include "manifests/container_settings.hpp"
#include "manifests/server_kinds.hpp"
#include "manifests/server_url.hpp"

namespace peakproof::audit {

using namespace manifest;

/// Where a container connects to.
struct DataSource {
    ServerUrl address;  ///< Its host is empty where the manifests do not tell.
    Variable variable;  ///< What gave it away.
};

/// The server that the manifests put behind a host name, if any.
using ServerBehind = std::function<Product(const std::string& host)>;

std::vector<DataSource> data_sources(const Container& container);
std::vector<DataSource> data_sources(const Container& container, const Settings& settings, const ServerBehind& behind);

/// None where neither the address nor the settings beside it tell.
Product product_of(const DataSource& source, const Settings& settings);

/// The key and value of a parameter of its URL that some library takes as the pool size.
std::optional<std::pair<std::string, std::string>> pool_in_url(const DataSource& source);
/// The pool setting that stands beside its address, as store.maxConns does beside store.address.
const Variable* pool_beside(const DataSource& source, const Settings& settings);

/// The source as a setting such as DB_OPTIONS=pool=50&timeout=5 completes it, if that holds a pool size.
std::optional<DataSource> options_with_pool(const DataSource& source, const Settings& settings, bool is_only_source);

}  // namespace peakproof::audit
