#pragma once

#include "model/history/identities.hpp"
#include "model/scenario/gauge_source.hpp"
#include "support/fields.hpp"

namespace peakproof {

struct Scenario;
struct Needs;

/// A number of the user's own, from SQL, a Redis list or Prometheus.
struct Gauge {
    std::string sql, database;
    std::string redis_list, redis, time_at;
    std::string promql, prometheus;

    void describe(Fields& fields);
    /// Asks for its observer.
    void declare(const Scenario& scenario, Needs& needs) const;

    std::string query() const { return sql + redis_list + promql; }
    SourceId observer() const;
    GaugeSource source(const Scenario& scenario) const;
};

}  // namespace peakproof
