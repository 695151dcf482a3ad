#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace peakproof {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::microseconds;

struct Rate {
    double per_second = 0;
};

struct Share {
    double fraction = 0;
};

// Each parser throws BadInput with the expected form, and refuses negative values.
double parse_number(std::string_view text);
std::int64_t parse_count(std::string_view text);  ///< "20000", "20_000"
Duration parse_duration(std::string_view text);   ///< "250ms", "1.5s", "1m30s"; at most 30 days
Rate parse_rate(std::string_view text);           ///< "600/s", "90/m", "600"; at most 10,000,000/s
Share parse_share(std::string_view text);         ///< "5%"
std::chrono::system_clock::time_point parse_utc(std::string_view text);  ///< RFC 3339

std::string format_count(std::int64_t count);                        ///< "20,000"
std::string format_duration(Duration duration);                      ///< "4.8 s", "500 ms"
std::string format_moment(Duration since_start);                     ///< "0:52"
std::string format_share(double fraction);                           ///< "31%", "0.25%"
std::string format_utc(std::chrono::system_clock::time_point time);  ///< RFC 3339, to the second

inline double to_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}
inline double to_milliseconds(Duration duration) {
    return std::chrono::duration<double, std::milli>(duration).count();
}
inline Duration from_seconds(double seconds) {
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}
inline Duration since(Clock::time_point start) {
    return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

}  // namespace peakproof
