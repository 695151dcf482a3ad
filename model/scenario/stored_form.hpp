#pragma once

#include "model/history/header.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

inline constexpr int current_stored_form = 2;

/// JSON with every scalar as a string, so that "007" and "no" read back as they were.
json::value as_written(yaml::Node node);

/// Text that filling in placeholders turns back into this.
std::string escape_placeholders(const std::string& text);

/// A valid scenario, after its variant and overrides were applied.
struct SettledScenario {
    const yaml::Node& written;   ///< With its placeholders.
    const yaml::Node& resolved;  ///< The same tree without them.
    const Params& params;
    const std::string& variant;
    const Overrides& overrides;
};

/// The scenario with only what is known to be safe. The rest goes into `secrets`. `findings` gets each setting
/// that judging needs and that cannot be stored.
StoredScenario safe_part(const SettledScenario& settled, const Catalogue& catalogue, Secrets& secrets,
                         Findings& findings);

/// The same, for a run that is about to begin: it throws now if the result could not be judged afterwards.
StoredScenario stored_form(const SettledScenario& settled, const Catalogue& catalogue, Secrets& secrets);

}  // namespace peakproof
