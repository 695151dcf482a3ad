#pragma once

#include <string_view>

/// The YAML files in texts/.
namespace peakproof::reference {

extern const std::string_view check_texts;
extern const std::string_view fault_texts;
extern const std::string_view key_texts;
extern const std::string_view cause_texts;
extern const std::string_view rule_texts;

}  // namespace peakproof::reference
