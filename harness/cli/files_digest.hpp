#pragma once

#include "harness/scenario/scenario_reader.hpp"

namespace peakproof::cli {

/// Changes with the scenario's file and what it deploys, but not with their place, their line ends or a line of
/// comment.
std::string files_digest(const LoadedScenario& loaded);

}  // namespace peakproof::cli
