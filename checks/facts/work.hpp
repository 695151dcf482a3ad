#pragma once

#include "checks/facts/series.hpp"
#include "checks/verdict.hpp"

namespace peakproof::inline facts {

/// How a check sees workers' progress: by a consumer group, or by the user's own figures.
struct WorkSource {
    std::string group, topic;
    std::optional<Gauge> completed, backlog;

    void describe(Fields& fields);
    void declare(const Scenario& scenario, Needs& needs) const;
    std::vector<std::string> observers() const;
    /// For a check that needs both what is done and what waits.
    void demand_whole(Fields& fields) const;
};

struct Work {
    Series done;     ///< A running total: by `completed` if that is given, else by commits.
    Series waiting;  ///< Empty if unknown.
    std::optional<std::int64_t> partitions;
    /// So much work seems to wait even when the workers keep up: a second's, or what they do between two commits.
    Duration slack = 1s;

    double rate(Span span) const { return (done.at(span.to) - done.at(span.from)) / to_seconds(span.length()); }
    /// Whether the workers had more than they could do.
    bool pressed(Span span) const { return waiting.lowest(span).value > rate(span) * to_seconds(slack); }
};

Work work_of(const History& history, const WorkSource& source);

}  // namespace peakproof::inline facts
