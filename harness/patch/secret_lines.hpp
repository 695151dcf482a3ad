#pragma once

#include <set>
#include <string>

#include "support/secrets.hpp"

namespace peakproof::patch {

/// The lines of a file that hold a known secret, a login, a Secret's data or the value of a secret-looking name;
/// trimmed.
std::set<std::string> secret_lines_in(const std::string& text, const Secrets& known);

}  // namespace peakproof::patch
