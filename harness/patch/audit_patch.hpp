#pragma once

#include "checks/audit/report.hpp"
#include "harness/patch/patch.hpp"
#include "harness/patch/sources.hpp"

/// A patch for what an audit's arithmetic alone decides.
namespace peakproof::patch {

struct AuditPatch {
    std::vector<NewValue> cuts;
    Patch patch;                                ///< Its placements are those of `cuts`.
    Decision verdict = Decision::inconclusive;  ///< Of an audit of the patched files.
    std::vector<std::string> rules_left;        ///< Those of its errors and questions.
};

/// `report` is of these sources, with their options.
AuditPatch patch_for(const Sources& sources, const audit::Report& report);

/// The diff, under a line that says that it was not rehearsed.
std::string patch_file_text(const AuditPatch& made, const fs::path& folder);
bool is_audit_patch(std::string_view text);
/// What is in the patch, what is not and why, and what a second audit says.
std::string summary_of(const AuditPatch& made, const fs::path& patch_file);
/// A SARIF log with the patch as the fix of each result about a budget.
json::value with_fixes(json::value log, const AuditPatch& made);

}  // namespace peakproof::patch
