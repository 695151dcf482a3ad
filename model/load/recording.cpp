#include "model/load/recording.hpp"

#include <map>

#include <fmt/format.h>

#include "model/load/table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using RateAtSecond = std::map<double, double>;

double parse_time(std::string_view cell) try {
    std::string text(trim(cell));
    if (!text.contains(':')) {
        const double number = parse_number(text);
        return number > 1e11 ? number / 1000 : number;  // Too late for Unix seconds: Grafana exports milliseconds.
    }
    constexpr std::size_t date_length = 10;
    if (text.size() > date_length && text[date_length] == ' ') text[date_length] = 'T';
    if (text.size() == date_length + std::string_view("T09:00").size()) text += ":00";
    if (text.find_first_of("Z+-", date_length) == std::string::npos) text += 'Z';
    return std::chrono::duration<double>(parse_utc(text).time_since_epoch()).count();
} catch (const BadInput&) {
    throw BadInput(fmt::format("'{}' is not a time; write seconds, or 2030-01-31 09:00:00", cell));
}

/// A cell that says there was no sample adds nothing.
void add_sample(RateAtSecond& rates, double time, std::string_view cell) try {
    constexpr std::array<std::string_view, 4> gaps{"", "NaN", "null", "undefined"};
    if (!std::ranges::contains(gaps, trim(cell))) rates[time] += parse_rate(cell).per_second;
} catch (const BadInput&) {
    throw BadInput(fmt::format("'{}' is not a rate; write a plain number from 0 to 10000000, such as 1200.5", cell));
}

void add_row(RateAtSecond& rates, std::span<const std::string> row) {
    const double time = parse_time(row.front());
    for (const auto& cell : row.subspan(1)) add_sample(rates, time, cell);
}

RateAtSecond from_csv(std::string_view text) {
    const Table table = parse_table(text);
    if (table.columns.size() < 2)
        throw BadInput("expected a column of times and a column of rates; for a file, write {file: PATH}");
    RateAtSecond rates;
    const bool has_heading =
        table.columns[0].empty() || std::isdigit(static_cast<unsigned char>(table.columns[0][0])) == 0;
    if (!has_heading) add_row(rates, table.columns);
    for (std::size_t index = 0; index < table.rows(); ++index) {
        try {
            if (rates.contains(parse_time(table.row(index).front()))) throw BadInput("its time comes twice");
            add_row(rates, table.row(index));
        } catch (const BadInput& error) {
            throw BadInput(fmt::format("row {}: {}; each row is a time, then rates", index + 2, error.what()));
        }
    }
    return rates;
}

RateAtSecond from_prometheus(std::string_view text) {
    std::error_code error;
    const auto answer = json::parse(text, error);
    if (error) throw BadInput("it is not valid JSON: " + error.message());
    if (text_at(answer, "/data/resultType") != "matrix")
        throw BadInput("expected the JSON that /api/v1/query_range returns");
    RateAtSecond rates;
    for (const auto& series : array_at(answer, "/data/result")) {
        // rate() drops a metric's name. A recording rule's has colons, and may end in any way.
        const auto name = text_at(series, "/metric/__name__");
        if (!name.contains(':') && (name.ends_with("_total") || name.ends_with("_count")))
            throw BadInput(fmt::format("'{0}' is a counter, not a rate; query rate({0}[1m])", name));
        for (const auto& sample : array_at(series, "/values"))
            add_sample(rates, parse_number(cell_text(value_at(sample, "/0"))), cell_text(value_at(sample, "/1")));
    }
    return rates;
}

}  // namespace

std::vector<RatePoint> parse_recording(std::string_view text) {
    const auto rates = content_of(text).starts_with('{') ? from_prometheus(content_of(text)) : from_csv(text);
    if (rates.size() < 2) throw BadInput("a recording needs at least two samples");
    std::vector<RatePoint> points;
    points.reserve(rates.size());
    for (const auto& [time, rate] : rates) points.push_back({time - rates.begin()->first, rate});
    return points;
}

}  // namespace peakproof
