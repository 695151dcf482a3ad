#pragma once

#include <string>

#include "support/files.hpp"

namespace peakproof::lab {

/// Copies an archive from `docker save`, or an OCI archive, without its compression.
/// Throws BadInput unless it holds `image`.
/// Returns the full name that the image has in the archive.
std::string unpack_user_archive(const fs::path& source, const std::string& image, const fs::path& target);

}  // namespace peakproof::lab
