#pragma once

#include <string>
#include <vector>

#include "checks/audit/drift.hpp"
#include "checks/audit/report.hpp"

namespace peakproof::audit {

std::string as_text(const Report& report);
json::value as_json(const Report& report);
json::value as_sarif(const Report& report);

std::string as_text(const std::vector<Difference>& differences);
json::value as_json(const std::vector<Difference>& differences);

}  // namespace peakproof::audit
