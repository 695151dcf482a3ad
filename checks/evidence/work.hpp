#pragma once

#include "checks/evidence/run.hpp"
#include "checks/evidence/series.hpp"

namespace peakproof::inline facts {

/// How a check sees workers' progress: by a consumer group, or by the user's own figures.
struct WorkSource {
    std::string group, topic;
    std::optional<Gauge> completed, backlog;

    void describe(Fields& fields);
    void declare(const Scenario& scenario, Needs& needs) const;
    /// For a check that needs both what is done and what waits.
    void demand_whole(Fields& fields) const;
    bool whole() const { return !group.empty() || (completed && backlog); }
};

struct Work {
    Series done;  ///< A running total: by `completed` if that is given, else by commits.
    Series waiting;
    std::optional<std::int64_t> partitions;
    /// So much work seems to wait even when the workers keep up: a second's, or what they do between two commits.
    Duration slack = 1s;

    double rate(Span span) const { return (done.at(span.to) - done.at(span.from)) / to_seconds(span.length()); }
    /// Whether the workers had more than they could do.
    bool pressed(Span span) const { return waiting.lowest(span).value > rate(span) * to_seconds(slack); }
};

Work work_by_commits(const std::vector<const Timed<LagSample>*>& samples);

}  // namespace peakproof::inline facts
