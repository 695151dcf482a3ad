#pragma once

#include "harness/cli/manifest_source.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/patch/audit_patch.hpp"

namespace peakproof::cli {

/// `audit --fix`
struct AuditFix {
    std::string file;  ///< Empty without the flag.

    void declare(CLI::App& command);
    /// Throws BadInput where there are no files to patch, or where the patch would take the place of another file.
    void check(const ManifestSource& source) const;
    /// Writes the patch, if there is one. `source` names a scenario or manifests.
    patch::AuditPatch write(ManifestSource source, const ScenarioOptions& scenario, bool is_scenario,
                            const audit::Options& options, const audit::Report& report) const;
};

}  // namespace peakproof::cli
