#pragma once

#include <deque>
#include <map>

#include "checks/evidence/timeline.hpp"
#include "model/history/history.hpp"

namespace peakproof {

/// The last minutes of a run that is going on. Older samples are forgotten, so that judging it costs no more after
/// hours. Changes to pods and faults are all kept.
class RecentHistory {
public:
    explicit RecentHistory(std::int64_t agents) : agents_(agents) {}

    void add(Record record);

    /// The stretch in which a failure has all its evidence here. It ends a moment ago, so that every source has told.
    Span judged() const;
    /// Whether a record is within that end. A second of load must also have come from every agent.
    bool is_settled(const Record& record) const;
    /// The settled records.
    History history() const;

private:
    void forget(Record& record);

    std::int64_t agents_;
    Duration last_host_sample_{};
    std::map<std::string, std::map<std::string, Duration>> last_second_;  ///< By load, then agent.
    std::deque<Record> recent_;
    std::vector<Record> kept_;
    std::map<std::string, Timed<ConnectionsChanged>> sessions_;  ///< By database: the sum of the older changes.
};

}  // namespace peakproof
