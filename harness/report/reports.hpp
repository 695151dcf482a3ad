#pragma once

#include <string>

#include "checks/verdict.hpp"
#include "harness/report/comparison.hpp"
#include "support/files.hpp"

namespace peakproof {

/// Writes verdict.json, report.html, report.md and junit.xml, each with the suffix before its extension.
void write_reports(const Run& run, const Verdict& verdict, const fs::path& folder, const std::string& suffix = "",
                   const Comparison* baseline = nullptr);

std::string terminal_summary(const Run& run, const Verdict& verdict, bool colour);

}  // namespace peakproof
