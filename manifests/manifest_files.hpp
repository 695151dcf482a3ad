#pragma once

#include <string>
#include <vector>

#include "support/yaml.hpp"

namespace peakproof {

struct ManifestOptions {
    /// Read unfilled {{ }} templates as `parse_template` does, where otherwise they are an error.
    bool tolerate_templates = false;

    // For a Helm chart.
    std::string release = "release";
    std::string name_space;
    std::vector<fs::path> values_files;
};

/// Ends the file name of what kustomize or Helm printed: lines count in their output.
inline constexpr std::string_view rendered_suffix = " (rendered)";

/// The Kubernetes objects in a file, a folder (recursive and sorted; .yaml, .yml and .json), standard input ("-"),
/// a kustomization or a Helm chart. Lists are flattened and other documents passed over. Throws BadInput.
std::vector<yaml::Node> read_manifests(const fs::path& path, const ManifestOptions& options = {});

}  // namespace peakproof
