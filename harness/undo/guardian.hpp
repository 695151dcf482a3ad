#pragma once

#include <string>

namespace peakproof {

/// A JSON object from each database's name to its admin URL.
inline constexpr auto admin_urls_variable = "PEAKPROOF_ADMIN_URLS";

/// Runs in a pod until SIGTERM. It does the faults' SQL and their undos for the CLI, and undoes everything
/// by itself once the CLI's Lease goes stale.
void serve_guardian(const std::string& journal_uid);

}  // namespace peakproof
