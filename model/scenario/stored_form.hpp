#pragma once

#include "model/history/events.hpp"
#include "model/scenario/overrides.hpp"

namespace peakproof {

/// JSON with every scalar as a string, so that "007" and "no" read back as they were.
json::value as_written(yaml::Node node);

/// The scenario as a history may hold it. `written` still has its placeholders, and `resolved` is the same tree
/// without them. Everything that is taken out goes into `secrets`.
StoredScenario stored_form(const yaml::Node& written, const yaml::Node& resolved, const Params& params,
                           const std::string& variant, const Overrides& overrides, Secrets& secrets);

}  // namespace peakproof
