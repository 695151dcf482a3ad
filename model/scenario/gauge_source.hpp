#pragma once

#include <string>

#include <boost/describe.hpp>

namespace peakproof {

BOOST_DEFINE_ENUM_CLASS(GaugeKind, sql, redis_length, redis_age, promql)

/// Where one number comes from.
struct GaugeSource {
    GaugeKind kind = GaugeKind::sql;
    std::string url;
    std::string query;    ///< Or the key of a Redis list.
    std::string time_at;  ///< For `redis_age`: a JSON Pointer to an item's Unix time.
};

}  // namespace peakproof
