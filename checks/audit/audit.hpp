#pragma once

#include <vector>

#include "checks/audit/options.hpp"
#include "checks/audit/report.hpp"

namespace peakproof::audit {

/// Works out the connection budgets of one environment's objects, and applies every rule.
/// Throws BadInput, naming file and line, on a value that Kubernetes would refuse.
Report audit_objects(const std::vector<yaml::Node>& objects, const Options& options = {});

}  // namespace peakproof::audit
