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
    std::string release = ManifestOptions().release;
    std::vector<std::string> values;

    void declare(CLI::App& command, const char* help);
    std::vector<yaml::Node> read() const;
};

/// An option that takes one value each time it is given.
void add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& values, const char* form,
                  const char* help);

}  // namespace peakproof::cli
