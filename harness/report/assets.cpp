#include "harness/report/assets.hpp"

namespace peakproof::report {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
// clang-format off
constexpr unsigned char style[] = {
#embed "../../third_party/uplot/uPlot.min.css" suffix(,)
#embed "page/report.css"
};
constexpr unsigned char script[] = {
#embed "../../third_party/uplot/uPlot.iife.min.js" suffix(,)
#embed "page/report.js"
};
// clang-format on
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

const std::string_view page_style(reinterpret_cast<const char*>(style), sizeof style);
const std::string_view page_script(reinterpret_cast<const char*>(script), sizeof script);

}  // namespace peakproof::report
