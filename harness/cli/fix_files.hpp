#pragma once

// What `peakproof fix` leaves in its folder.

#include "harness/fix/account.hpp"

namespace peakproof::cli {

inline constexpr const char* first_run_name = "before";
std::string rerun_name(std::size_t number);

/// Throws BadInput if anything would be overwritten.
void require_no_fix(const fs::path& folder, std::size_t reruns);

/// Writes the patch and the texts, and says where they are. With `in_place`, a proved patch is applied too.
void write_fix(const fixing::Account& account, const fs::path& folder, bool in_place);

}  // namespace peakproof::cli
