#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "generators/generator.hpp"
#include "generators/kafka/number_set.hpp"
#include "model/load/kafka_load.hpp"

namespace peakproof {

/// An id has 16 digits, so fits a bigint and a double: seven that stand for the run and the load, then {{n}}.
std::int64_t first_message_id(std::uint64_t run, std::string_view load);

/// What one generator did with its share of a load's ids. It writes here while observers read.
/// An index counts this generator's own messages from 0; times are on the run's clock.
class Numbering {
public:
    Numbering(std::int64_t first_id, Shard shard) : first_id_(first_id), shard_(shard) {}

    /// Comes before the message is sent, and again if it had to wait. `number` is its {{n}}.
    void schedule(std::int64_t number, Duration due);
    /// The broker did not acknowledge the message that has this text.
    void doubt(std::string_view contents);
    void doubt_latest();
    /// `next_number` is the first that was not part of it.
    void end_transaction(std::int64_t next_number, bool committed);
    void end(Duration at);

    std::int64_t first_id() const { return first_id_; }
    std::int64_t agent() const { return shard_.index; }
    std::int64_t id_of(std::int64_t index) const { return first_id_ + shard_.index + (index * shard_.count); }
    /// The digits with which every id begins.
    std::string prefix() const;
    /// Each of this generator's ids in a text, once.
    std::vector<std::int64_t> indexes_in(std::string_view text) const;

    std::int64_t count() const;
    /// Of an index below count(). Never late, and early by about 10 ms, or more in a run of over ten minutes.
    Duration due(std::int64_t index) const;
    NumberSet doubted() const;
    std::optional<Duration> ended() const;

private:
    struct Mark {
        std::int64_t index;
        Duration due;
    };

    void mark(Mark next);

    const std::int64_t first_id_;
    const Shard shard_;
    mutable std::mutex mutex_;
    std::int64_t count_ = 0;
    std::int64_t transaction_began_ = 0;
    std::vector<Mark> marks_;
    Duration mark_every_ = 10ms;
    NumberSet doubted_;
    std::optional<Duration> ended_;
};

}  // namespace peakproof
