#pragma once

#include "checks/audit/options.hpp"
#include "harness/scenario/scenario_reader.hpp"

namespace peakproof {

/// What a scenario tells the audit: its databases' names, hosts, reserves and unknown limits, its nodes, and its
/// throwaway topics.
audit::Options audit_options(const LoadedScenario& loaded);

}  // namespace peakproof
