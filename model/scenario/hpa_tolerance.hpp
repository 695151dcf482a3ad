#pragma once

namespace peakproof {

/// By default, an HPA does nothing while a metric is within this share of its target.
inline constexpr double hpa_tolerance = 0.1;

}  // namespace peakproof
