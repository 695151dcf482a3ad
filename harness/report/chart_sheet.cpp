#include "harness/report/chart_sheet.hpp"

#include <cmath>

#include "support/text.hpp"

namespace peakproof::report {
namespace {

constexpr std::int64_t most_points = 1500;

json::value thousandths_of(double value) {
    // A user's own figure may be any number, and a 64-bit count ends near 9e18.
    constexpr double largest = 1e15;
    return std::isnan(value) ? json::value() : json::value(std::llround(std::clamp(value, -largest, largest) * 1000));
}

}  // namespace

std::size_t ChartLine::place_of(Duration at) const {
    return static_cast<std::size_t>((std::clamp(at, whole_.from, whole_.to) - whole_.from) / step_);
}

void ChartLine::put_over(Span span, double value) {
    if (span.to <= whole_.from || span.from >= whole_.to) return;
    // A step belongs to the span that holds its middle.
    const Duration half = std::min(step_, span.length()) / 2;
    const auto first = place_of(span.from + half);
    const auto last = std::max(first, place_of(span.to - half));
    for (auto place = first; place <= last; ++place) keep_at(place, value);
}

void ChartLine::hold(Duration at, std::optional<double> value) {
    at = std::max(at, whole_.from);
    if (held_ && at > since_) {
        for (auto place = place_of(since_); place <= place_of(at - 1us); ++place) keep_at(place, *held_);
    }
    since_ = at;
    held_ = value;
}

json::object ChartLine::finish(const std::string& label, std::string_view role) {
    hold(whole_.to + 1us, std::nullopt);
    json::array values;
    for (const auto& value : values_) values.push_back(value ? thousandths_of(*value) : json::value());
    return {{"label", printable(label)}, {"role", role}, {"thousandths", std::move(values)}};
}

void ChartLine::keep_at(std::size_t place, double value) {
    auto& kept = values_[place];
    kept = keep_ == Keep::highest ? std::max(kept.value_or(value), value) : std::min(kept.value_or(value), value);
}

ChartSheet::ChartSheet(Span timeline) : whole(timeline), step(1s * (whole.length() / 1s / most_points + 1)) {}

void ChartSheet::add(const ChartKey& key, const std::string& title, std::string_view unit, json::array series) {
    charts.push_back(json::object{{"title", printable(title)}, {"unit", unit}, {"series", std::move(series)}});
    keys.push_back(key);
}

void ChartSheet::add_limit(json::array& series, const std::string& label, std::optional<double> limit,
                           double scale) const {
    if (!limit) return;
    auto line = lowest();
    line.hold(whole.from, *limit * scale);
    series.push_back(line.finish(label, "limit"));
}

}  // namespace peakproof::report
