#pragma once

#include "checks/audit/options.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// What a scenario tells the audit: its databases' names, hosts and reserves, its nodes, and its throwaway topics.
audit::Options audit_options(const Scenario& scenario);

}  // namespace peakproof
