#pragma once

#include <string>
#include <vector>

#include "harness/report/sections.hpp"

namespace peakproof::report {

/// As text that Markdown shows as it is, on one line.
std::string escaped(std::string_view text);

// These escape what they are given.
std::string table(const std::vector<std::string>& head, const std::vector<Row>& rows);
std::string sections_text(const std::vector<Section>& sections);

}  // namespace peakproof::report
