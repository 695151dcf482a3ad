#pragma once

#include <set>
#include <string>

#include "checks/audit/pools.hpp"

namespace peakproof::audit {

// Each gives the server's limit and reserve, as an empty budget with no name.
Budget postgres_limits(const Workload& server);
Budget cloud_native_limits(const Object& cluster);
Budget cloud_sql_limits(const Field& instance);
Budget unknown_limits(const yaml::Location& where);

/// PgBouncer, as a CloudNativePG Pooler or as a container.
class Pooler {
public:
    static std::optional<Pooler> in(const Workload& workload);

    const Workload& workload() const { return *workload_; }
    Budget client_limits() const;
    void add_client(const Workload& client, const ServerUrl& address);

    /// What one instance opens to the server, for the clients added so far.
    Pool server_pool() const;

private:
    Figure setting(const std::string& key, std::int64_t fallback) const;
    std::optional<Variable> find_setting(const std::string& key) const;
    std::vector<std::string> values_in_aliases(std::string_view key) const;
    DataSource server() const;

    const Workload* workload_ = nullptr;
    const Container* container_ = nullptr;
    std::set<std::string> pairs_;  ///< Of user and database: each gets a pool of its own.
    std::set<std::string> databases_;
};

}  // namespace peakproof::audit
