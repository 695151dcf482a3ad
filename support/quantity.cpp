#include "support/quantity.hpp"

#include <charconv>
#include <cmath>
#include <map>

namespace peakproof {

std::optional<double> parse_quantity(std::string_view text) {
    static const std::map<std::string_view, double> units{
        {"", 1},        {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},   {"k", 1e3},     {"M", 1e6},
        {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
        {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}};
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const auto unit = units.find({end, text.end()});
    if (error != std::errc{} || unit == units.end() || !std::isfinite(number * unit->second)) return {};
    return number * unit->second;
}

}  // namespace peakproof
