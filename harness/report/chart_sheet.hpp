#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/evidence/timeline.hpp"

namespace peakproof::report {

/// One value a step. Where a step holds several, the worse is kept, so thinning loses no spike.
class ChartLine {
public:
    enum class Keep { highest, lowest };

    ChartLine(Span whole, Duration step, Keep keep)
        : whole_(whole), step_(step), keep_(keep), values_(place_of(whole.to) + 1) {}

    std::size_t place_of(Duration at) const;
    void put(Duration at, double value) { keep_at(place_of(at), value); }
    /// For a figure that tells of the time before it was read. What lies outside the timeline is dropped.
    void put_over(Span span, double value);
    /// For a state, which lasts until the next is given.
    void hold(Duration at, std::optional<double> value);
    /// `role` picks the colour and the line.
    json::object finish(const std::string& label, std::string_view role);

private:
    void keep_at(std::size_t place, double value);

    Span whole_;
    Duration step_;
    Keep keep_;
    std::vector<std::optional<double>> values_;
    Duration since_{};
    std::optional<double> held_;
};

/// What a chart is of, so that a check can link to its own.
struct ChartKey {
    enum class Kind { rate, latency, pods, cpu, memory, waits, connections, sessions, source };

    Kind kind = Kind::rate;
    std::string of;   ///< A load, a workload or a database.
    SourceId source;  ///< For a chart of what one observer saw.

    static ChartKey seen_by(const SourceId& source) { return {Kind::source, "", source}; }
    bool operator==(const ChartKey&) const = default;
};

/// A run's charts, which share one time axis.
struct ChartSheet {
    explicit ChartSheet(Span timeline);

    ChartLine highest() const { return {whole, step, ChartLine::Keep::highest}; }
    ChartLine lowest() const { return {whole, step, ChartLine::Keep::lowest}; }
    void add(const ChartKey& key, const std::string& title, std::string_view unit, json::array series);
    /// Adds nothing if there is no limit.
    void add_limit(json::array& series, const std::string& label, std::optional<double> limit, double scale) const;

    Span whole;
    Duration step;
    json::array charts;          ///< In the types that page/report.js declares.
    std::vector<ChartKey> keys;  ///< One for each of those.
};

inline constexpr double in_mebibytes = 0x1p-20;

}  // namespace peakproof::report
