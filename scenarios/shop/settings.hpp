#pragma once

#include <cstdint>
#include <string>

#include "support/units.hpp"

namespace peakproof::shop {

// Environment settings. Each throws BadInput that names the variable; an empty fallback makes it required.
std::string text_setting(const std::string& name, const std::string& fallback = {});
std::string optional_setting(const std::string& name);  ///< Empty if unset.
bool flag_setting(const std::string& name);
std::int64_t count_setting(const std::string& name, const std::string& fallback, std::int64_t least, std::int64_t most);
Duration duration_setting(const std::string& name, const std::string& fallback);
Rate rate_setting(const std::string& name, const std::string& fallback);
Share share_setting(const std::string& name, const std::string& fallback);  ///< "10%" or "0.1"

}  // namespace peakproof::shop
