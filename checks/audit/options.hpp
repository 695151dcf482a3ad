#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifests/field.hpp"
#include "support/files.hpp"

namespace peakproof {
class Fields;
}

namespace peakproof::audit {

using namespace manifest;

struct WorkloadFacts {
    Count pool;  ///< For one process. 0 says that the workload uses no database.
    Count processes;
    Count replicas;  ///< The most that there can be.
    std::string library;
    std::string database;
    std::string user;  ///< Whom it logs in as.

    void describe(Fields& fields);
};

struct DatabaseFacts {
    std::string host;  ///< Where it differs from the name. The budget then takes the name.
    Count max_connections;
    Count reserved;              ///< All that is held back, PostgreSQL's own reserve included.
    Count max_user_connections;  ///< For each user.
    /// Where a scenario says that the limit is unknown, whatever the server that stands in for production's has.
    std::optional<yaml::Location> limit_unknown_at;

    void describe(Fields& fields);
};

/// What the user knows and the manifests do not say. It outranks annotations, which outrank the manifests.
struct Options {
    std::string name_space;                          ///< For objects that state none.
    std::map<std::string, WorkloadFacts> workloads;  ///< By NAME or NAMESPACE/NAME.
    std::map<std::string, DatabaseFacts> databases;
    DatabaseFacts every_database;  ///< For what `databases` leaves unset.
    std::map<std::string, std::int64_t> partitions;
    Count nodes;
    bool all_notes = false;                         ///< Also those that are true of most manifests.
    std::map<std::string, std::string> unfollowed;  ///< From `follow_releases`.
    std::vector<std::string> unread_files;          ///< From `unread_manifests`.

    void describe(Fields& fields);
};

/// Reads a file of these over what `options` holds already.
void read_options(const fs::path& file, Options& options);

}  // namespace peakproof::audit
