#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace peakproof::lab {

/// By the name that the loader asks for.
using Libraries = std::map<std::string, fs::path>;

/// Throws BadInput if one is not installed.
Libraries libraries_of(const std::vector<fs::path>& binaries);
Libraries parse_ldd_output(std::string_view output, const fs::path& program);

}  // namespace peakproof::lab
