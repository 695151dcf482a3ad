#pragma once

#include <map>
#include <optional>
#include <string_view>

namespace peakproof {

/// Values keep their escapes, which no Kubernetes name has.
using SeriesLabels = std::map<std::string_view, std::string_view>;

/// Takes `{name="value",...}`, and the spaces after it, off the front of a line in Prometheus's text format.
std::optional<SeriesLabels> take_labels(std::string_view& rest);

}  // namespace peakproof
