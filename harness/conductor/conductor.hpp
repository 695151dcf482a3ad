#pragma once

#include "harness/conductor/site.hpp"

namespace peakproof {

struct RunOptions {
    fs::path folder;
    Header header;  ///< All but the scenario.
    std::optional<std::uint16_t> metrics_port;
    bool fail_fast = false;  ///< Stop as soon as a NO-GO is certain. The run then ends as `aborted`.
};

struct RunOutcome {
    RunEnded ended;
    bool bad_input = false;  ///< It failed because the cluster refused what the user wrote.
    bool load_began = false;
};

/// Carries one run from an empty namespace to a finished history in `options.folder`, however it ends.
/// The site has translated the scenario. Throws only for what it refuses before touching anything.
RunOutcome conduct(LoadedScenario loaded, const Catalogue& catalogue, Site& site, const RunOptions& options);

}  // namespace peakproof
