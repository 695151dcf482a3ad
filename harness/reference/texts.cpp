#include "harness/reference/texts.hpp"

namespace peakproof::reference {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
// clang-format off
constexpr unsigned char checks[] = {
#embed "texts/checks.yaml"
};
constexpr unsigned char faults[] = {
#embed "texts/faults.yaml"
};
constexpr unsigned char keys[] = {
#embed "texts/keys.yaml"
};
constexpr unsigned char causes[] = {
#embed "texts/causes.yaml"
};
constexpr unsigned char rules[] = {
#embed "texts/rules.yaml"
};
// clang-format on
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

const std::string_view check_texts(reinterpret_cast<const char*>(checks), sizeof checks);
const std::string_view fault_texts(reinterpret_cast<const char*>(faults), sizeof faults);
const std::string_view key_texts(reinterpret_cast<const char*>(keys), sizeof keys);
const std::string_view cause_texts(reinterpret_cast<const char*>(causes), sizeof causes);
const std::string_view rule_texts(reinterpret_cast<const char*>(rules), sizeof rules);

}  // namespace peakproof::reference
