#pragma once

#include <string>
#include <vector>

#include "harness/cli/command.hpp"
#include "manifests/manifest_files.hpp"

namespace peakproof::cli {

/// Manifests, or else a live namespace.
struct ManifestSource {
    std::vector<std::string> paths;
    std::string context;
    std::string name_space;
    ChartSettings chart;                   ///< For each chart among the paths.
    std::vector<std::string> assignments;  ///< From --set, likewise.

    /// All but --set, which some commands share with a scenario.
    void declare(CLI::App& command, const char* help);
    /// A path may also be written as a scenario's `deploy` would: {chart: PATH, release: NAME}.
    std::vector<Deployable> sources() const;
    /// Without the hooks that a first install does not run. It says so on standard error.
    std::vector<yaml::Node> read() const;
};

/// An option that takes one value each time it is given.
void add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& values, const char* form,
                  const char* help);

}  // namespace peakproof::cli
