#pragma once

#include "generators/kafka/numbering.hpp"
#include "model/history/events.hpp"

namespace peakproof {

/// Ticks off one generator's ids as they are found in an output.
class Tally {
public:
    explicit Tally(const Numbering& numbering) : numbering_(numbering) {}

    /// One record or row, and when it was written, if that is known.
    void take(std::string_view text, std::optional<Duration> written);
    /// For a load that has ended.
    Reconciled reconcile(const SourceId& output, Duration read_at) const;

private:
    const Numbering& numbering_;
    NumberSet found_;
    Reconciled so_far_;
};

}  // namespace peakproof
