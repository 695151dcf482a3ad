#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"

namespace peakproof::lab {

/// Where tools are looked for, in the form of PATH: the pinned environment, PATH itself, then the sbin folders.
std::string tool_search_path();

std::optional<fs::path> find_tool(const std::string& name);

/// The tool's path. Throws if it is missing.
std::string tool(const std::string& name);

/// The peakproof program, also when the caller is a test program beside it.
fs::path peakproof_program();

}  // namespace peakproof::lab
