#pragma once

#include <vector>

#include "support/files.hpp"

namespace peakproof {

struct SourceFiles {
    std::vector<fs::path> texts;   ///< Manifests, values, templates, and all that a kustomization names.
    std::vector<fs::path> others;  ///< The rest of a chart: its archives, and its other files and folders.
};

/// What `read_manifests` reads for a path, bases and subcharts included. Throws BadInput on a pipe.
SourceFiles files_read_from(const fs::path& path);

}  // namespace peakproof
