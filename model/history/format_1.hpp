#pragma once

// Format 1 knew sources and servers by names, which only this file takes apart.

#include <string_view>

#include "model/history/header.hpp"
#include "model/history/identities.hpp"

namespace peakproof::format_1 {

/// The source that had this name, such as "lag/workers/orders", in a run of this scenario.
SourceId source_named(std::string_view name, const StoredScenario& scenario);

/// Rewrites one stored record as today's format has it.
void migrate(json::value& record, const StoredScenario& scenario);

}  // namespace peakproof::format_1
