#include "kind-cluster/metrics/cron.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace peakproof::metrics {
namespace {

struct CronField {
    std::int64_t least, most;
    std::string_view names;
};

constexpr std::array<CronField, 5> cron_fields{{{0, 59},
                                                {0, 23},
                                                {1, 31},
                                                {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                                {0, 6, "sun mon tue wed thu fri sat"}}};

std::int64_t cron_value(const std::string& text, const CronField& field) {
    const auto names = split(field.names, ' ');
    const auto named = std::ranges::find(names, boost::to_lower_copy(text));
    const auto value = named != names.end() ? field.least + (named - names.begin()) : parse_count(text);
    if (value < field.least || value > field.most)
        throw BadInput(fmt::format("{} is not from {} to {}", text, field.least, field.most));
    return value;
}

std::bitset<60> cron_values(const std::string& text, const CronField& field) {
    std::bitset<60> values;
    for (const auto& item : split(text, ',')) {
        const auto slash = item.find('/');
        const auto range = item.substr(0, slash);
        const auto dash = range.find('-');
        const bool all = range == "*" || range == "?";
        const auto step = slash == std::string::npos ? 1 : parse_count(item.substr(slash + 1));
        const auto first = all ? field.least : cron_value(range.substr(0, dash), field);
        const auto open_last = all || slash != std::string::npos ? field.most : first;
        const auto last = dash == std::string::npos ? open_last : cron_value(range.substr(dash + 1), field);
        if (step < 1 || step > 60 || last < first) throw BadInput(fmt::format("'{}' is not a range", item));
        for (auto value = first; value <= last; value += step) values.set(static_cast<std::size_t>(value));
    }
    return values;
}

}  // namespace

CronSchedule::CronSchedule(const std::string& text) try {
    auto words = split(text, ' ');
    std::erase(words, "");
    if (words.size() != fields_.size()) throw BadInput("expected five fields, such as 0 6 * * 1-5");
    for (std::size_t index = 0; index < words.size(); ++index)
        fields_[index] = cron_values(words[index], cron_fields[index]);
    const auto restricted = [](const std::string& word) { return word != "*" && word != "?"; };
    either_day_ = restricted(words[2]) && restricted(words[4]);
} catch (const BadInput& error) {
    throw BadInput(fmt::format("the schedule '{}': {}", text, error.what()));
}

bool CronSchedule::matches(std::chrono::local_time<std::chrono::minutes> minute) const {
    const auto day = std::chrono::floor<std::chrono::days>(minute);
    const auto of_day = static_cast<std::size_t>((minute - day).count());
    if (!fields_[0][of_day % 60] || !fields_[1][of_day / 60]) return false;
    const std::chrono::year_month_day date(day);
    const bool in_month = fields_[2][static_cast<unsigned>(date.day())];
    const bool in_week = fields_[4][std::chrono::weekday(day).c_encoding()];
    return fields_[3][static_cast<unsigned>(date.month())] && (either_day_ ? in_month || in_week : in_month && in_week);
}

bool within_schedule(const CronSchedule& start, const CronSchedule& end, const std::string& timezone,
                     std::chrono::system_clock::time_point now) {
    const std::chrono::time_zone* zone = nullptr;
    try {
        zone = std::chrono::locate_zone(timezone);
    } catch (const std::runtime_error&) {
        throw BadInput(fmt::format("'{}' is not a time zone, such as Europe/Oslo", timezone));
    }
    const auto present = std::chrono::floor<std::chrono::minutes>(zone->to_local(now));
    for (auto minute = present + 1min; minute < present + std::chrono::days(367); ++minute) {
        if (start.matches(minute)) return false;
        if (end.matches(minute)) return true;
    }
    return false;
}

}  // namespace peakproof::metrics
