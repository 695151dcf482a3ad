#include "support/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <sstream>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr double longest_seconds = 30.0 * 24 * 3600;
constexpr double highest_rate = 1e7;
constexpr double highest_count = 1e15;

std::optional<double> take_number(std::string_view& text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || !std::isfinite(value) || value < 0) return std::nullopt;
    text = trim({end, text.end()});
    return value;
}

std::optional<double> take_time_unit(std::string_view& text) {
    static constexpr std::array<std::pair<std::string_view, double>, 6> seconds_in{
        {{"us", 1e-6}, {"ms", 1e-3}, {"min", 60}, {"s", 1}, {"m", 60}, {"h", 3600}}};
    for (const auto& [unit, seconds] : seconds_in) {
        if (!text.starts_with(unit)) continue;
        text = trim(text.substr(unit.size()));
        return seconds;
    }
    return std::nullopt;
}

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
    throw BadInput(fmt::format("'{}' is not {}", text, expected));
}

std::string three_digits(double value) {
    return std::abs(value) >= 99.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace

double parse_number(std::string_view text) {
    std::string digits{trim(text)};
    std::erase(digits, '_');
    std::string_view rest = digits;
    const auto value = take_number(rest);
    if (!value || !rest.empty()) refuse(text, "a number of zero or more");
    return *value;
}

std::int64_t parse_count(std::string_view text) {
    const double value = parse_number(text);
    if (value != std::floor(value) || value > highest_count) refuse(text, "a whole number up to 10^15");
    return static_cast<std::int64_t>(value);
}

Duration parse_duration(std::string_view text) {
    std::string_view rest = trim(text);
    if (rest == "0") return {};
    double seconds = 0;
    do {
        const auto amount = take_number(rest);
        const auto unit = take_time_unit(rest);
        if (!amount || !unit) refuse(text, "a duration, such as 500ms, 10s or 1m30s");
        seconds += *amount * *unit;
    } while (!rest.empty());
    if (seconds > longest_seconds) refuse(text, "within the limit of 30 days");
    return from_seconds(seconds);
}

Rate parse_rate(std::string_view text) {
    std::string_view rest = trim(text);
    const auto amount = take_number(rest);
    std::optional<double> unit = 1;
    if (rest.starts_with('/')) {
        rest = trim(rest.substr(1));
        unit = take_time_unit(rest);
    }
    if (!amount || !unit || !rest.empty()) refuse(text, "a rate, such as 600/s or 90/m");
    if (*amount / *unit > highest_rate) refuse(text, "within the limit of 10,000,000/s");
    return {*amount / *unit};
}

Share parse_share(std::string_view text) {
    std::string_view rest = trim(text);
    if (rest == "0") return {};
    const auto percent = take_number(rest);
    if (!percent || rest != "%" || *percent > 100) refuse(text, "a share from 0% to 100%, such as 5%");
    return {*percent / 100};
}

std::chrono::system_clock::time_point parse_utc(std::string_view text) {
    auto whole = text.ends_with('Z') ? fmt::format("{}+00:00", text.substr(0, text.size() - 1)) : std::string(text);
    // The clock cannot hold every year, and people write 9999 for never. Both limits are leap years.
    std::chrono::year year{};
    std::istringstream stream(whole);
    if (std::chrono::from_stream(stream, "%Y", year) && (year < 1968y || year > 2256y))
        whole.replace(0, whole.find('-', 1), year > 2256y ? "2256" : "1968");
    stream.str(whole);
    std::chrono::system_clock::time_point time;
    if (!std::chrono::from_stream(stream, "%FT%T%Ez", time)) refuse(text, "a time, such as 2030-01-31T09:00:00Z");
    return time;
}

std::string format_count(std::int64_t count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string format_duration(Duration duration) {
    if (duration != Duration{} && std::chrono::abs(duration) < 1s)
        return three_digits(to_milliseconds(duration)) + " ms";
    return three_digits(std::round(to_seconds(duration) * 10) / 10) + " s";
}

std::string format_moment(Duration since_start) {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(std::chrono::abs(since_start)).count();
    return fmt::format("{}{}:{:02}", since_start <= -1s ? "-" : "", seconds / 60, seconds % 60);
}

std::string format_share(double fraction) {
    return three_digits(fraction * 100) + "%";
}

std::string format_utc(std::chrono::system_clock::time_point time) {
    return fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::seconds>(time));
}

}  // namespace peakproof
