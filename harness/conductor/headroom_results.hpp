#pragma once

#include "harness/conductor/headroom_search.hpp"
#include "support/files.hpp"

namespace peakproof {

/// Of the trial with this number, from 1, inside the search's folder.
std::string trial_folder_name(std::size_t number);

/// A bar for each trial, for a terminal.
std::string headroom_chart(const HeadroomSearch& search);

/// Writes headroom.json and headroom.html.
void write_headroom(const HeadroomSearch& search, const std::string& scenario, const fs::path& folder);

}  // namespace peakproof
