#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace peakproof::lab {

/// In hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& file);

/// Passes on a file of any size, piece by piece.
void read_blocks(const fs::path& file, const std::function<void(std::string_view)>& take);

}  // namespace peakproof::lab
