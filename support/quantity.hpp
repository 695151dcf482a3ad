#pragma once

#include <optional>
#include <string_view>

namespace peakproof {

/// A Kubernetes quantity, such as "250m" or "1.5Gi".
std::optional<double> parse_quantity(std::string_view text);

}  // namespace peakproof
