#pragma once

#include <string>

#include "checks/verdict.hpp"
#include "support/files.hpp"

namespace peakproof {

/// Writes verdict<suffix>.json, and the other reports likewise.
void write_reports(const Run& run, const Verdict& verdict, const fs::path& folder, const std::string& suffix = "");

std::string terminal_summary(const Run& run, const Verdict& verdict, bool colour);

}  // namespace peakproof
