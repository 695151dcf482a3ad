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
    bool given() const { return !group.empty() || completed || backlog; }
};

struct Work {
    Series done;     ///< A running total: by `completed` if that is given, else by commits.
    Series waiting;  ///< Empty if unknown.
    std::optional<std::int64_t> partitions;

    double rate(Span span) const { return (done.at(span.to) - done.at(span.from)) / to_seconds(span.length()); }
};

Work work_of(const History& history, const WorkSource& source);

}  // namespace peakproof::inline facts
