#pragma once

#include <map>
#include <string>

#include "checks/audit/drift.hpp"
#include "checks/audit/pools.hpp"

namespace peakproof::audit {

struct EffectiveSetting {
    Category category = Category::other;
    std::string shown;
    std::string compared;  ///< It may be a secret.
    bool is_default = false;
    bool is_unknown = false;
};

struct EffectiveSettings {
    std::map<std::string, EffectiveSetting> by_name;
    std::string unread;  ///< What may set variables beyond those here, or empty.
};

EffectiveSettings effective_settings(const Workload& workload, const PoolFinder& pools);

/// "api" for "api-staging" and "prod-api".
std::string without_environment(const std::string& name);

}  // namespace peakproof::audit
