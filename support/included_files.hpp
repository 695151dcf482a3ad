#pragma once

#include "support/fields.hpp"

namespace peakproof {

/// Replaces each map of the form {file: PATH} with that file's text. Paths count from `folder`.
void include_files(yaml::Node& node, const fs::path& folder, Findings& findings,
                   std::size_t limit = largest_input_bytes);

}  // namespace peakproof
