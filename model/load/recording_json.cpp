// The JSON that monitoring systems answer with.

#include <fmt/ranges.h>

#include "model/load/recording_parts.hpp"
#include "model/load/table.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace peakproof::recorded {
namespace {

void add_sample(Series& series, const json::value& time, const json::value& amount) {
    const auto when = cell_text(time);
    const auto number = whole_text_as<double>(when);
    const auto written = read_written_time(when);
    if (!written && !(number && std::isfinite(*number))) throw BadInput(fmt::format("'{}' is not a time", when));
    if (!is_gap(cell_text(amount)))
        series.samples.push_back({written ? written->seconds : unix_seconds(*number), parse_number(cell_text(amount))});
}

std::vector<Series> from_prometheus(const json::value& answer, const RecordingHints& hints) {
    if (text_at(answer, "/data/resultType") != "matrix")
        throw BadInput("expected the JSON that /api/v1/query_range returns");
    std::vector<Series> all;
    for (const auto& result : array_at(answer, "/data/result")) {
        // rate() drops a metric's name. A recording rule's has colons, and may end in any way.
        const auto name = text_at(result, "/metric/__name__");
        if (!name.contains(':') && (name.ends_with("_total") || name.ends_with("_count")))
            throw BadInput(fmt::format("'{0}' is a counter, not a rate; query rate({0}[1m])", name));
        auto& series = all.emplace_back(json::serialize(value_at(result, "/metric")), "rate");
        for (const auto& sample : array_at(result, "/values"))
            add_sample(series, value_at(sample, "/0"), value_at(sample, "/1"));
    }
    auto chosen = hints;
    if (chosen.columns.empty()) chosen.columns = {"*"};  // They are the results of one query.
    settle_rates(all, "", chosen);
    return all;
}

void add_azure_series(const json::value& answer, std::vector<Series>& all) {
    for (const auto& metric : array_at(answer, "/value")) {
        const auto name = text_at(metric, "/name/value");
        const auto& parts = array_at(metric, "/timeseries");
        for (const auto& part : parts) {
            auto& series =
                all.emplace_back(name + (parts.size() > 1 ? json::serialize(value_at(part, "/metadatavalues")) : ""),
                                 text_at(metric, "/unit") == "Count" ? "count" : name + " requests");
            for (const auto& point : array_at(part, "/data"))
                add_sample(series, value_at(point, "/timeStamp"), value_at(point, "/total"));
            if (series.samples.empty()) throw BadInput("its data points have no total; ask for --aggregation Total");
        }
    }
}

void add_google_series(const json::value& answer, std::vector<Series>& all) {
    for (const auto& result : array_at(answer, "/timeSeries")) {
        const auto type = text_at(result, "/metric/type");
        const auto kind = text_at(result, "/metricKind");
        if (kind == "CUMULATIVE")
            throw BadInput(fmt::format("'{}' is a counter, not a rate; align it with ALIGN_DELTA", type));
        auto& series = all.emplace_back(json::serialize(value_at(result, "/metric")),
                                        kind == "DELTA" && type.ends_with("count") ? "count" : type + " requests");
        for (const auto& point : array_at(result, "/points")) {
            const auto& whole = value_at(point, "/value/int64Value");
            add_sample(series, value_at(point, "/interval/endTime"),
                       whole.is_null() ? value_at(point, "/value/doubleValue") : whole);
        }
    }
}

/// CloudWatch, Azure Monitor, Cloud Monitoring, Datadog and Graphite.
std::vector<Series> named_series(const json::value& answer) {
    std::vector<Series> all;
    const auto begin = [&](const std::string& name) -> Series& { return all.emplace_back(name, name); };
    // CloudWatch gives a sum for each period unless it is asked to divide, and a label may be anything.
    const auto begin_labelled = [&](const std::string& label) -> Series& {
        return all.emplace_back(label, label + " requests");
    };
    for (const auto& result : array_at(answer, "/MetricDataResults")) {
        auto& series = begin_labelled(text_at(result, "/Label"));
        for (const auto& [time, amount] : std::views::zip(array_at(result, "/Timestamps"), array_at(result, "/Values")))
            add_sample(series, time, amount);
    }
    if (const auto& points = array_at(answer, "/Datapoints"); !points.empty()) {
        if (std::ranges::all_of(points, [](const json::value& point) { return value_at(point, "/Sum").is_null(); }))
            throw BadInput("its data points have no Sum; ask for --statistics Sum");
        auto& series = begin_labelled(text_at(answer, "/Label"));
        if (text_at(points[0], "/Unit") == "Count") series.measure = "count";
        for (const auto& point : points) add_sample(series, value_at(point, "/Timestamp"), value_at(point, "/Sum"));
    }
    add_azure_series(answer, all);
    add_google_series(answer, all);
    for (const auto& result : array_at(answer, "/series")) {
        auto& series = begin(text_at(result, "/expression"));
        for (const auto& point : array_at(result, "/pointlist"))
            add_sample(series, value_at(point, "/0"), value_at(point, "/1"));
    }
    for (const auto& result : array_at(answer, "")) {
        if (!value_at(result, "/datapoints").is_array()) break;
        auto& series = begin(text_at(result, "/target"));
        for (const auto& point : array_at(result, "/datapoints"))
            add_sample(series, value_at(point, "/1"), value_at(point, "/0"));
    }
    return all;
}

/// The first list of rows, however deep: New Relic's results, or the buckets of Elasticsearch's date histogram.
const json::array* rows_within(const json::value& value) {
    if (const auto* items = value.if_array(); items != nullptr && items->size() > 1 && (*items)[0].is_structured())
        return items;
    if (const auto& buckets = value_at(value, "/aggregations"); !buckets.is_null()) return rows_within(buckets);
    if (!value.is_object()) return nullptr;
    for (const auto& member : value.get_object()) {
        if (const auto* rows = rows_within(member.value())) return rows;
    }
    return nullptr;
}

Sheet sheet_of_rows(const json::array& rows) {
    constexpr std::size_t most_columns = 200;
    Sheet sheet;
    for (const auto& row : rows) {
        if (row.is_array()) sheet.heading.resize(std::max(sheet.heading.size(), row.get_array().size()));
        if (!row.is_object()) continue;
        for (const auto& member : row.get_object()) {
            if (sheet.heading.size() <= most_columns &&
                !std::ranges::contains(sheet.heading, std::string_view(member.key())))
                sheet.heading.emplace_back(member.key());
        }
    }
    if (sheet.heading.size() < 2 || sheet.heading.size() > most_columns)
        throw BadInput("expected rows of a time and from 1 to 199 rates");
    std::erase(sheet.heading, "inspectedCount");  // What New Relic read to answer.
    for (const auto& row : rows) {
        auto& cells = sheet.rows.emplace_back(sheet.rows.size() + 1).cells;
        for (const auto& key : sheet.heading) {
            const auto* cell =
                row.is_object() ? row.get_object().if_contains(key) : &value_at(row, fmt::format("/{}", cells.size()));
            cells.push_back(cell != nullptr ? cell_text(*cell) : "");
        }
    }
    return sheet;
}

/// One value, or one on each line, which then make a list.
json::value json_or_lines(std::string_view text) {
    const json::parse_options options{.numbers = json::number_precision::precise};
    std::error_code error;
    auto whole = json::parse(text, error, {}, options);
    if (!error) return whole;
    json::array lines;
    for (const auto& line : split(text, '\n')) {
        std::error_code line_error;
        if (!trim(line).empty()) lines.push_back(json::parse(line, line_error, {}, options));
        if (line_error) throw BadInput("it is not valid JSON: " + error.message());
    }
    return lines;
}

}  // namespace

std::vector<Series> series_of_json(std::string_view text, const RecordingHints& hints) {
    const auto answer = json_or_lines(text);
    if (!value_at(answer, "/data/resultType").is_null()) return from_prometheus(answer, hints);
    if (auto all = named_series(answer); !all.empty()) {
        settle_rates(all, "", hints);
        return all;
    }
    const auto* rows = rows_within(answer);
    if (rows == nullptr) throw BadInput("expected a list of samples, or the JSON that /api/v1/query_range returns");
    return series_of(sheet_of_rows(*rows), hints);
}

}  // namespace peakproof::recorded
