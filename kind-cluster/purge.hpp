#pragma once

#include <vector>

#include "support/files.hpp"

namespace peakproof::lab {

/// Deletes the cache and the lab's state, and returns what it deleted. While a cluster needs either, it throws and
/// deletes nothing.
std::vector<fs::path> purge();

}  // namespace peakproof::lab
