#pragma once

#include <string_view>

namespace peakproof::report {

/// uPlot's, then the page's own.
extern const std::string_view page_style;
extern const std::string_view page_script;

}  // namespace peakproof::report
